package dataset

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/format/encoding"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
	"github.com/colpack/colpack/zonemap"
)

// Info describes how a dataset is stored.
type Info struct {
	Format  int   `json:"format"`
	Version int64 `json:"version"`
	Rows    int64 `json:"rows"`
	// Deleted rows are not among Rows, but count in each file and column.
	Deleted int64        `json:"deleted"`
	Chunks  int          `json:"chunks"`
	Bytes   int64        `json:"bytes"` // of the chunk files
	Files   []FileInfo   `json:"files"`
	Columns []ColumnInfo `json:"columns"`
}

// FileInfo describes a chunk file.
type FileInfo struct {
	Name   string `json:"name"` // within the dataset's folder
	Rows   int64  `json:"rows"`
	Chunks int    `json:"chunks"`
	Bytes  int64  `json:"bytes"`
}

// ColumnInfo describes a column over all files.
type ColumnInfo struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Bytes    int64  `json:"bytes"`
	Nulls    int64  `json:"nulls"`
	Distinct int64  `json:"distinct"` // an estimate
	Sorted   bool   `json:"sorted"`
	// Clustering is the share of pairs of chunks whose ranges do not overlap: 1 where a filter on
	// the column skips all that it can, 0 where it skips nothing. It is nil without such a pair.
	Clustering *float64 `json:"clustering"`
	// Encodings counts the blocks that use each encoding.
	Encodings map[string]int `json:"encodings"`
}

// Inspect describes the dataset. It reads every block, to name its encoding.
func (s *Snapshot) Inspect(ctx context.Context, workers int) (*Info, error) {
	info := &Info{Format: FormatVersion, Version: s.Version, Rows: s.rows, Deleted: s.deletedRows, Files: []FileInfo{}}
	for _, f := range s.Files {
		info.Files = append(info.Files, FileInfo{dataFolder + "/" + f.Name, f.Rows, f.Chunks, f.Bytes})
		info.Chunks, info.Bytes = info.Chunks+f.Chunks, info.Bytes+f.Bytes
	}
	for _, c := range s.Columns {
		total, distinct := c.Total()
		info.Columns = append(info.Columns, ColumnInfo{
			Name: c.Name, Type: c.Type.String(), Nulls: total.Nulls, Sorted: total.Ascending,
			Distinct: min(int64(distinct+0.5), total.Rows-total.Nulls), Encodings: map[string]int{},
		})
	}
	extents := make([][]zonemap.Extent, len(s.Columns))
	err := s.eachColumn(workers, func(file, column int, c *chunk.Column) error {
		out := &info.Columns[column]
		_, bytes := s.Columns[column].InFile(file)
		out.Bytes += bytes
		return c.Blocks(ctx, s.store.account, func(at int, b encoding.Block) error {
			summary, t := zonemap.Summary{Extent: c.Chunk(at)}, s.schema[column].Type
			if zonemap.IsOrdered(t) && summary.HasValues() && widenSummary(&summary, c.Type, t) {
				summary.Min.Text, summary.Max.Text = strings.Clone(summary.Min.Text), strings.Clone(summary.Max.Text)
				extents[column] = append(extents[column], summary.Extent)
			}
			out.Encodings[b.Encoding()]++
			return nil
		})
	})
	for column, ranges := range extents {
		if len(ranges) > 1 {
			info.Columns[column].Clustering = new(zonemap.Clustering(ranges))
		}
	}
	return info, err
}

// Verify reads the whole dataset afresh. It checks every checksum, decodes every
// value, and holds the statistics against them. Its error joins one
// fault.Corrupt for each damaged file, or column of a file.
func (s *Snapshot) Verify(ctx context.Context, workers int) error {
	if _, err := readManifest(s.fsys, vfs.Join(s.folder, manifestName(s.Version))); err != nil {
		return err
	}
	misdescribed := func(file, column int) error {
		return fault.New(fault.Corrupt, "%s is damaged: the manifest's statistics of column %q do not describe the values", s.filePath(file), s.schema[column].Name)
	}
	for file := range s.Files {
		for column, c := range s.Columns {
			stored, _ := c.InFile(file)
			if _, present := s.Position(file, column); !present && stored != nullSummary(stored.Rows, c.Type) {
				return misdescribed(file, column)
			}
		}
	}
	return s.eachColumn(workers, func(file, column int, c *chunk.Column) error {
		var texts zonemap.Sketch // their number sizes the layout of rows
		found, err := c.Verify(ctx, s.store.account, &texts)
		if err != nil {
			return err
		}
		stored, _ := s.Columns[column].InFile(file)
		_, distinct := s.Columns[column].Total()
		if !widenSummary(&found, c.Type, s.schema[column].Type) || stored != found || texts.Estimate() > 2*distinct {
			return misdescribed(file, column)
		}
		return nil
	})
}

// eachColumn opens each file afresh in turn, and visits its columns in parallel.
// It goes on past damage, and stops at any other error.
func (s *Snapshot) eachColumn(workers int, visit func(file, column int, c *chunk.Column) error) error {
	var damage []error
	for file := range s.Files {
		for _, err := range s.visitFile(file, workers, visit) {
			if errors.Is(err, fault.Corrupt) {
				damage = append(damage, err)
			} else if err != nil {
				return err
			}
		}
	}
	return errors.Join(damage...)
}

func (s *Snapshot) visitFile(file, workers int, visit func(file, column int, c *chunk.Column) error) []error {
	f, err := s.openAfresh(file)
	if err != nil {
		return []error{err}
	}
	defer f.Close()
	errs := make([]error, len(s.Columns))
	var group errgroup.Group
	group.SetLimit(max(workers, 1))
	for column := range s.Columns {
		if at, ok := s.Position(file, column); ok {
			group.Go(func() error {
				defer fault.Recover(&errs[column])
				var c *chunk.Column
				if c, errs[column] = f.Column(s.fsys.Context, at); c != nil {
					errs[column] = visit(file, column, c)
				}
				return nil
			})
		}
	}
	return append(errs, group.Wait(), f.VerifyHeader(s.fsys.Context), s.verifyDeleted(file, f))
}
