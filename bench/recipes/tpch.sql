call dbgen(sf = ${scale});
