layout: {name: Football-Data's extra leagues, headers: [Country, League, Date, Home, Away, HG, AG, Res]}
use: football_data
