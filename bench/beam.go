package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/colpack/colpack/bench/internal/answer"
)

// beamSuite runs the two commands as users do. It does not link Beam.
type beamSuite struct {
	*programs
	corpus    *corpus
	beamPath  string
	runs      int
	beamFlags []string
	check     bool
}

func (b *bench) beamCommand() *cobra.Command {
	var s beamSuite
	cmd := &cobra.Command{
		Use: "beam [-- FLAGS OF colpack-beam]", Short: "Run TPC-H through Beam on Prism, against one machine's answers and time",
		RunE: func(cmd *cobra.Command, args []string) error {
			s.beamFlags = args
			return s.run(cmd.Context(), b)
		},
	}
	cmd.Flags().IntVar(&s.runs, "runs", 5, "timed runs of query 1")
	cmd.Flags().BoolVar(&s.check, "check", false, "only check answers and count bytes")
	return cmd
}

func (s *beamSuite) run(ctx context.Context, b *bench) (err error) {
	if s.corpus, err = b.prepare(ctx, "tpch"); err != nil {
		return err
	}
	if s.programs, err = b.buildPrograms(); err != nil {
		return err
	}
	s.beamPath = b.scratch("colpack-beam")
	if err := build("-C", "../beam", "-o", s.beamPath, "./cmd/colpack-beam"); err != nil {
		return err
	}
	db, err := b.openDuck(0)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Exec(s.corpus.attachSQL()); err != nil {
		return err
	}
	queries, err := b.loadQueries(db, "tpch")
	if err != nil {
		return err
	}

	var r report
	printCells("", []string{"stages", "shuffled bytes"})
	fmt.Println("| " + strings.Repeat("-", 22) + " |" + strings.Repeat(" -------------: |", 2))
	for _, q := range queries {
		got, want := b.scratch(q.name+"-beam.csv"), b.scratch(q.name+"-local.csv")
		err := s.answer(q, got)
		if err == nil {
			_, err = s.colpack(s.corpus.queryArgs(q.sql, "-o", want)...)
		}
		if err == nil {
			err = answer.Check(db, q.sql, got, want)
		}
		r.note(q.name, err)
	}
	if len(queries) > 0 && queries[0].name == "1" && !s.check {
		r.note("timing", s.time(queries[0]))
	}
	return r.err()
}

func (s *beamSuite) argv(args ...string) []string {
	return slices.Concat([]string{s.beamPath, "--dir", s.corpus.dirs[0], "--temp_dir", s.scratchDir}, s.flags, s.beamFlags, args)
}

// answer writes the result of q to path, and prints its row of the table.
func (s *beamSuite) answer(q query, path string) error {
	output := func(args ...string) ([]byte, error) {
		argv := s.argv(args...)
		out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(out))
		}
		return out, err
	}
	stages, err := output("explain", "--", q.sql)
	if err != nil {
		return err
	}
	stats, err := output("query", "--stats", "--output", path, "--", q.sql)
	if err != nil {
		return err
	}
	var shuffled int64
	_, counter, _ := bytes.Cut(stats, []byte("shuffled_bytes="))
	if _, err := fmt.Sscan(string(counter), &shuffled); err != nil {
		return fmt.Errorf("no count of bytes in %q", stats)
	}
	printCells(q.name, []string{strconv.Itoa(bytes.Count(stages, []byte(", tasks="))), strconv.FormatInt(shuffled, 10)})
	return nil
}

// time gives the medians of new processes, which take turns.
func (s *beamSuite) time(q query) error {
	var local, empty, beam []time.Duration
	for range max(s.runs, 1) {
		alone, err := s.colpack(s.corpus.queryArgs(q.sql)...)
		if err != nil {
			return err
		}
		idle, err := s.measure(s.argv("check"))
		if err != nil {
			return err
		}
		spread, err := s.measure(s.argv("query", "--", q.sql))
		if err != nil {
			return err
		}
		local, empty, beam = append(local, alone.elapsed), append(empty, idle.elapsed), append(beam, spread.elapsed)
	}
	middle := func(times []time.Duration) time.Duration { return slices.Sorted(slices.Values(times))[len(times)/2] }
	fmt.Printf("\nQuery 1 in a new process: %s ms on one machine, %s ms through Beam, of which an empty pipeline takes %s ms.\n",
		milliseconds(middle(local)), milliseconds(middle(beam)), milliseconds(middle(empty)))
	fmt.Printf("Beyond the empty pipeline, Beam takes %.2f times as long.\n", float64(middle(beam)-middle(empty))/float64(middle(local)))
	return nil
}
