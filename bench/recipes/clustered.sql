create table lineitem_by_date as from read_parquet(${base} || '/lineitem.parquet') order by l_shipdate;
