# A join: FiveThirtyEight's Soccer Power Index forecasts.
credit: SPI forecasts from FiveThirtyEight, CC BY 4.0.
date: date
home: team1
away: team2
aliases: ../aliases/spi.yaml
# An unplayed row holds the forecast as of the file, not the last one before the match.
where: score1 IS NOT NULL
columns: {spi_home: prob1, spi_draw: probtie, spi_away: prob2}
pre_match: [spi_home, spi_draw, spi_away]
