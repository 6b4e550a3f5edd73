// Package colpack queries data that may be larger than memory, in pure Go.
//
// [Open] gives a [DB], which holds one memory budget for all its queries. A [Frame] describes some
// rows, and reads nothing until it runs:
//
//	db, err := colpack.Open(colpack.Options{Memory: 512 * colpack.MB})
//	defer db.Close()
//
//	_, err = db.File("trips-*.csv").Write(ctx, "trips.colpack")
//	trips, err := db.Dataset("trips.colpack")
//	db.Register("trips", trips.Frame())
//
//	for row, err := range db.SQL("select zone, sum(fare) from trips where miles > $1 group by 1", 2).Rows(ctx) {
//		...
//	}
//
// # Sources
//
// Frames come from [DB.File], [Dataset.Frame], [DB.SQL], [DB.Table] and [DB.FromRows], and from a
// [Table], which [DB.FromStructs], [DB.FromColumns], [DB.FromArrow] and [Frame.Collect] make.
//
// # Steps
//
// Each step gives a new frame, and rows always come in a repeatable order:
//
//	busiest := trips.Frame().
//		Where("started >= since && miles > 1", colpack.Params{"since": monday}).
//		Derive("paid", colpack.Col("fare").Add(colpack.Col("tip"))).
//		GroupBy("zone").Agg(colpack.Sum("paid").As("takings")).
//		TopK(5, "-takings")
//
// An expression is an [Expr], text or a [Tuple]. [Frame.JoinWith] has every kind of join,
// [Frame.Window] every window, and [DB.RegisterFunc] adds functions written in Go.
//
// # Results
//
// [Structs], [Frame.Rows] and [Frame.Arrow] stream in bounded memory. [Frame.Collect] keeps the
// rows, [Frame.Count] counts them, and [Frame.Write] stores them; [Frame.Explain] shows how. A
// [Writer] adds rows to a dataset from a running program.
//
// A failure is a [*QueryError], whose kind errors.Is tells, or the error of the context or the
// file system.
//
// A DB and its frames are safe for many goroutines.
package colpack
