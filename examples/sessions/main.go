// Sessions is a batch job over more data than its memory. It logs 20 million page views to a
// dataset, finds where each visitor's sessions begin, and ranks the pages that they begin on.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/colpack/colpack"
)

type view struct {
	Visitor, Second int64
	Page            string
}

type entrance struct {
	Page     string
	Sessions int64
}

func main() {
	path := flag.String("data", "views.colpack", "the dataset to make")
	flag.Parse()
	if err := run(context.Background(), *path); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string) error {
	db, err := colpack.Open(colpack.Options{Memory: 128 * colpack.MB})
	if err != nil {
		return err
	}
	defer db.Close()
	if err := record(ctx, db, path); err != nil {
		return err
	}

	entrances := db.File(path).
		Window("previous", colpack.Lag("second").PartitionBy("visitor").OrderBy("second")).
		Where("previous is null || second - previous > pause", colpack.Params{"pause": 1800}).
		GroupBy("page").Agg(colpack.Count().As("sessions")).
		TopK(3, "-sessions")
	for e, err := range colpack.Structs[entrance](ctx, entrances) {
		if err != nil {
			return err
		}
		fmt.Printf("%-10s %d\n", e.Page, e.Sessions)
	}
	return nil
}

// record has a batch key, so that a second run of the job adds no rows.
func record(ctx context.Context, db *colpack.DB, path string) error {
	w, err := db.NewWriter(ctx, path, colpack.WriteOptions{BatchKey: "march"})
	if err != nil {
		return err
	}
	defer w.Close()
	pages := []string{"/", "/", "/", "/docs", "/docs", "/prices", "/blog"}
	random, views := rand.New(rand.NewPCG(1, 2)), make([]view, 10_000)
	for batch := range int64(2000) {
		for i := range views {
			views[i] = view{random.Int64N(100_000), batch*1000 + int64(i/10), pages[random.IntN(len(pages))]}
		}
		if err := w.Append(views); err != nil {
			return err
		}
	}
	_, err = w.Commit()
	return err
}
