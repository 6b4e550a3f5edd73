// Package colpack queries data that may be larger than memory, in pure Go.
//
// [Open] gives a [DB], which holds one memory budget for all its queries: what does not fit goes to
// disk. A [Frame] describes some rows, and reads nothing until it runs.
//
//	db, err := colpack.Open(colpack.Options{Memory: 512 * colpack.MB})
//	defer db.Close()
//
//	_, err = db.File("trips-*.csv").Write(ctx, "trips.colpack")
//	trips, err := db.Dataset("trips.colpack")
//	n, err := trips.Frame().Where("miles > 2").Count(ctx)
//
// # Get a frame
//
// A [Dataset] is a folder of compressed columns, and the fastest source. [DB.File] reads CSV, JSON,
// Parquet and Arrow files in place. [DB.FromStructs], [DB.FromColumns] and [DB.FromArrow] copy Go
// values into a [Table], and [DB.FromRows] spells out a few rows.
//
// SQL gives a frame too, and reads the frames that have a name, so the two mix:
//
//	err = db.Register("trips", trips.Frame())
//	long := db.SQL("select * from trips where miles > $1", 20).Sort("-fare")
//
// # Add steps
//
// Each step gives a new frame, so one base can be extended in several ways.
//
//	busiest := trips.Frame().
//		Where("started >= since && miles > 1", colpack.Params{"since": monday}).
//		Derive("paid", colpack.Col("fare").Add(colpack.Col("tip"))).
//		GroupBy("zone").Agg(colpack.Sum("paid").As("takings")).
//		TopK(5, "-takings")
//
// [Frame.Where], [Frame.Distinct], [Frame.Limit] and [Frame.TopK] choose rows. [Frame.Derive],
// [Frame.Select], [Frame.Drop] and [Frame.Rename] shape columns. [Frame.GroupBy] and [Frame.Totals]
// aggregate, [Frame.Window] looks at neighbours, and [Frame.JoinWith] and [Frame.Concat] bring in
// other frames.
//
// An expression is built from [Col], written as [Text], or given as a [Tuple]. [Call] applies any
// SQL function, and [DB.RegisterFunc] adds one written in Go.
//
// Frames differ from SQL in three ways. A row with NULL in a group key is left out. A sum of no
// values is 0. And rows always come in a repeatable order, unless [Frame.Unordered] waives it.
//
// # Get the rows
//
// [Structs], [Frame.Rows] and [Frame.Arrow] stream in bounded memory. Leaving the loop stops the
// query, and what it gave is yours to keep.
//
//	for zone, err := range colpack.Structs[Zone](ctx, busiest) {
//		if err != nil {
//			return err
//		}
//		fmt.Println(zone.Takings)
//	}
//
// [Frame.Collect] keeps the rows in a [Table], which tells what each [Step] produced and can be
// queried again. [Frame.Write] makes a dataset or a file of them. [Frame.Explain] shows the plan,
// [Frame.Analyze] what it cost, and [WithProgress] follows a run.
//
// # Change a dataset
//
// [WriteOptions] appends rows or replaces some, and a [Writer] adds them from a running program.
// Each change is one commit, as are [Dataset.Delete] and [Dataset.Compact]. A query sees the latest
// commit at its start, and [Dataset.Snapshot] pins one.
//
// # Errors and goroutines
//
// A mistake in a chain is reported by whatever runs it, before any row is read. A failure is a
// [*QueryError], which names its step and whose kind errors.Is tells, or else the error of the
// context or the file system. Misuse is an error too, never a panic.
//
// A DB and all that it gives are safe for many goroutines, and one query may run inside another's
// loop. Package [github.com/colpack/colpack/sqldriver] offers a DB to database/sql.
package colpack
