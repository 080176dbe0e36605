# Betfair Australia's A-League files: a row for each runner, with prices at kick-off.
credit: Exchange prices from Betfair Australia and New Zealand.
league: A-League
date_order: day_first
season_starts: 8
# The files' scores have gaps and errors, so matches are settled on IS_WINNER: 1-0, 0-0 or 0-1.
sport: {name: football, scoring: wins, draws: true, hours: 3}
aliases: {Western Sydney: Western Sydney Wanderers, Brisbane: Brisbane Roar}
prepare:
  # Where HOME_TEAM is blank, the path still names both teams.
  fixture_name: SPLIT_PART(PATH, '/', 3)
  host: COALESCE(HOME_TEAM, SPLIT_PART(fixture_name, ' v ', 1))
  visitor: CASE WHEN HOME_TEAM IS NULL THEN SPLIT_PART(fixture_name, ' v ', 2) ELSE AWAY_TEAM END
  is_host: STARTS_WITH(LOWER(host), LOWER(RUNNER_NAME))
  is_visitor: STARTS_WITH(LOWER(visitor), LOWER(RUNNER_NAME))
  won: IS_WINNER = 1 AND (is_host OR is_visitor OR LOWER(RUNNER_NAME) = 'the draw')
  host_won: CASE WHEN won THEN is_host END
  visitor_won: CASE WHEN won THEN is_visitor END
columns:
  kickoff: EVENT_DATE
  id: EVENT_ID
  home: host
  away: visitor
  home_score: host_won
  away_score: visitor_won
  home_goals: HOME_SCORE
  away_goals: AWAY_SCORE
odds:
  - book: betfair_exchange
    market: result
    closing: true
    selection: RUNNER_NAME
    price: BEST_BACK_KICK_OFF
  - book: betfair_exchange
    market: result
    closing: true
    lay: true
    selection: RUNNER_NAME
    price: BEST_LAY_KICK_OFF
