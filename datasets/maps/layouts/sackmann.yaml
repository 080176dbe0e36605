# Every match has its tournament's first day, so no result is used until the tournament is over.
layout: {name: Jeff Sackmann's tennis matches, headers: [tourney_date, winner_name, loser_name]}
credit: Matches from Jeff Sackmann's Tennis Abstract files, CC BY-NC-SA 4.0.
sport: tennis
prepare:
  tour: CASE WHEN LOWER(file_name) LIKE '%wta%' THEN 'WTA' WHEN LOWER(file_name) LIKE '%atp%' THEN 'ATP' ELSE 'all' END
  days: CASE WHEN CAST(draw_size AS VARCHAR) IN ('96', '128') THEN 13 ELSE 6 END
  match_id: CONCAT(tourney_id, '-', match_num)
  # Bets stand once a set is complete.
  ending: >-
    CASE WHEN regexp_like(CAST(score AS VARCHAR), '^[0-9]+-[0-9]+[^ ]* [0-9]|^(6-[0-4]|[0-4]-6|7-[56]|[56]-7)') THEN 'final'
    WHEN regexp_like(CAST(score AS VARCHAR), '(?i)w/o|walk|ret|def|abd|abn|unfin') THEN 'void' END
season_starts: 1
columns:
  kickoff: tourney_date
  days_to_result: days
  winner: winner_name
  loser: loser_name
  league: tour
  pool: tour
  id: match_id
  status: ending
  tournament: tourney_name
  stage: round
  surface: surface
  best_of: best_of
  winner_rank: winner_rank
  loser_rank: loser_rank
  winner_rank_points: winner_rank_points
  loser_rank_points: loser_rank_points
  winner_age: winner_age
  loser_age: loser_age
  winner_aces: w_ace
  loser_aces: l_ace
  winner_double_faults: w_df
  loser_double_faults: l_df
pre_match:
  [tournament, stage, surface, best_of, home_rank, away_rank, home_rank_points, away_rank_points, home_age, away_age]
odds:
  - {book: book, closing: true, winner: winner_odds, loser: loser_odds}
