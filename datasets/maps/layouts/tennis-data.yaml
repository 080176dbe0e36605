layout: {name: Tennis-Data, headers: [Date, Winner, Loser, WRank, LRank]}
use: tennis_data
