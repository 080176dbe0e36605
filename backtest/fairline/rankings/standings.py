"""`probes` imports this name from here."""

from fairline.evidence.standings import Standings as Standings
