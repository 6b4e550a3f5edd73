package colpackbeam

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/extworker"

	"github.com/colpack/colpack"
)

// workerVariable makes the test binary a pool of workers.
const workerVariable = "COLPACK_TEST_BEAM_WORKER"

func TestMain(m *testing.M) {
	log.LogLevel = "error"
	beam.Init()
	if os.Getenv(workerVariable) == "" {
		m.Run()
		return
	}
	pool, err := extworker.StartLoopback(context.Background(), 0)
	if err != nil {
		panic(err)
	}
	fmt.Println(pool.EnvironmentConfig(context.Background()))
	_, _ = io.Copy(io.Discard, os.Stdin) // until the test ends
}

// useWorkerProcess has the test's pipelines run their DoFns in another process.
func (f *fixture) useWorkerProcess() {
	self, err := os.Executable()
	f.check(err)
	cmd := exec.Command(self)
	cmd.Env, cmd.Dir, cmd.Stderr = append(os.Environ(), workerVariable+"=1"), f.TempDir(), os.Stderr
	stdin, err := cmd.StdinPipe()
	f.check(err)
	stdout, err := cmd.StdoutPipe()
	f.check(err)
	f.check(cmd.Start())
	f.Cleanup(func() {
		*jobopts.EnvironmentType, *jobopts.EnvironmentConfig, *jobopts.WorkerBinary = "loopback", "", ""
		f.check(stdin.Close())
		f.check(cmd.Wait())
	})
	address, err := bufio.NewReader(stdout).ReadString('\n')
	f.check(err)
	unused := filepath.Join(f.TempDir(), "binary") // which Beam uploads, though the pool runs already
	f.check(os.WriteFile(unused, nil, 0o666))
	*jobopts.EnvironmentType, *jobopts.EnvironmentConfig, *jobopts.WorkerBinary = "external", strings.TrimSpace(address), unused
}

func TestWorkersInAnotherProcess(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a process")
	}
	f := newFixture(t)
	f.useWorkerProcess()
	f.check(f.local.Exec(t.Context(), "delete from trips where id % 5 = 0"))
	const query = `select name, count(distinct now() + to_days(a.id - b.id)) clocks, sum(a.fare) total
		from trips a join trips b using (id) join zones z on z.zone = b.zone where a.id > $least group by 1 order by 1`
	_, err := f.run(func(s beam.Scope) (beam.PCollection, error) {
		defer f.add("trips", "select $1 as id, 1 as zone, 9999 as fare", 5000) // which the pipeline does not see
		return f.db.WriteSQL(t.Context(), s, query, colpack.Params{"least": 9}, f.path("out"), WriteOptions{})
	})
	f.check(err)
	f.expect("from out", strings.Replace(query, "$least", "9 and a.id < 5000", 1))
}
