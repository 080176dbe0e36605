# Betfair Australia's exports: a row for each runner. Only the match odds just before the start are
# read. The scores have gaps and errors, so matches are settled on IS_WINNER, as 1-0, 0-1 or 0-0.
layout:
  name: Betfair's match odds
  headers: [EVENT_DATE, EVENT_ID, MARKET_NAME, RUNNER_NAME, IS_WINNER, HOME_TEAM, AWAY_TEAM, back]
credit: Exchange prices from Betfair Australia and New Zealand.
date_order: day_first
other_names:
  back: [BEST_BACK_KICK_OFF, BEST_BACK_FIRST_BOUNCE, BEST_BACK_FIRST_BALL, BEST_BACK_PRICE_1_MIN_PRIOR]
  lay: [BEST_LAY_KICK_OFF, BEST_LAY_FIRST_BOUNCE, BEST_LAY_FIRST_BALL, BEST_LAY_PRICE_1_MIN_PRIOR]
where: LOWER(MARKET_NAME) IN ('match odds', 'head to head', 'moneyline')
prepare:
  # Where HOME_TEAM is blank, the path still names both teams.
  fixture_name: SPLIT_PART(CAST(PATH AS VARCHAR), '/', 3)
  host: COALESCE(HOME_TEAM, SPLIT_PART(fixture_name, ' v ', 1))
  visitor: CASE WHEN HOME_TEAM IS NULL THEN SPLIT_PART(fixture_name, ' v ', 2) ELSE AWAY_TEAM END
  won: CASE WHEN CAST(IS_WINNER AS INTEGER) = 1 THEN RUNNER_NAME END
columns:
  kickoff: EVENT_DATE
  id: EVENT_ID
  home: host
  away: visitor
  winner: won
  home_points: HOME_SCORE
  away_points: AWAY_SCORE
odds:
  - {book: betfair_exchange, closing: true, selection: RUNNER_NAME, price: back}
  - {book: betfair_exchange, closing: true, lay: true, selection: RUNNER_NAME, price: lay}
