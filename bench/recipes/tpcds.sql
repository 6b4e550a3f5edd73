call dsdgen(sf = ${scale});
