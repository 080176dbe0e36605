# Watching ten American books through the 2025 NFL season, and taking the first price that beats
# a sharper opinion. Bookmakers restrict accounts that bet this way.
name: line-shopping
data:
  use: nflverse # the results
  path: ../datasets/nfl/games_1999-2025_complete.csv
  quotes:
    path: ../datasets/odds-api/nfl_2025_changes.csv.gz
    map: ../datasets/maps/odds-api-changes.yaml
    aliases: ../datasets/aliases/nfl.yaml
walk:
  test_from: 2025
betting:
  markets: [result, total, handicap]
  book: &soft [betmgm, betrivers, betus, bovada, draftkings, fanatics, fanduel, mybookieag, williamhill_us]
  reference: {book: [lowvig, betonlineag, draftkings, fanduel]} # whose close values the bets
strategies:
  against-lowvig: # the lowest margins in the feed, which has no Pinnacle
    decide: {from_hours: 144, to_hours: 1, delay_minutes: 2}
    model: {use: market, book: lowvig}
    staking: {use: flat, min_edge: 0.01}
  against-the-rest: # each book against the mean of the others
    decide: {from_hours: 144, to_hours: 1, delay_minutes: 2}
    model: {use: market, book: *soft}
    staking: {use: flat, min_edge: 0.01}
  night-before: # the same, with one look
    decide: {hours_before: 12}
    model: {use: market, book: *soft}
    staking: {use: flat, min_edge: 0.01}
