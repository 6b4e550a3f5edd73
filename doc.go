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
// Frames come from [DB.File], [Dataset.Frame] and [DB.SQL]. They run with [Frame.Rows],
// [Frame.Count], [Frame.Write] and [Frame.WriteTo]; [Frame.Explain] shows how. A failure is a
// [*QueryError], whose kind errors.Is tells, or the error of the context or the file system.
//
// A DB and its frames are safe for many goroutines.
package colpack
