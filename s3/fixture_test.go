package s3_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/s3"
)

// These are also the credentials of .ci/s3-server.
const (
	accessKey = "colpack-test-key"
	secretKey = "colpack-test-secret"
)

// TestMain hides the machine's own AWS settings.
func TestMain(m *testing.M) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	m.Run()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// hook stands between the client and the store.
type hook func(w http.ResponseWriter, r *http.Request, store http.Handler)

// fixture is an empty folder in a bucket, and a DB that reaches it.
type fixture struct {
	*testing.T
	endpoint, folder string
	client           *s3.Client
	db               *colpack.DB

	hook atomic.Pointer[hook]
}

// newFixture uses the server that COLPACK_TEST_S3 names, and without one a mock.
func newFixture(t *testing.T) *fixture {
	server := os.Getenv("COLPACK_TEST_S3")
	if server == "" {
		return fixtureOn(t, newMock())
	}
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(server)))
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return fixtureOn(t, proxy)
}

func fixtureOn(t *testing.T, store http.Handler) *fixture {
	f := &fixture{T: t, folder: "s3://colpack/" + rand.Text()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if h := f.hook.Load(); h != nil && *h != nil {
			(*h)(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	f.endpoint = server.URL
	f.client = s3.New(s3.Options{Endpoint: f.endpoint, Region: "us-east-1", AccessKeyID: accessKey, SecretAccessKey: secretKey})
	f.db = f.open(colpack.Options{TrustSQL: true, S3: f.client})
	return f
}

func (f *fixture) open(o colpack.Options) *colpack.DB {
	db := must(colpack.Open(o))
	f.Cleanup(func() { f.check(db.Close()) })
	return db
}

func (f *fixture) intercept(h hook) { f.hook.Store(&h) }

// at puts the folder in the place of each @.
func (f *fixture) at(text string) string { return strings.ReplaceAll(text, "@", f.folder) }

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) exec(script string) error { return f.db.Exec(f.Context(), f.at(script)) }

// answer gives the rows of a query as CSV on one line, or its error.
func (f *fixture) answer(frame *colpack.Frame) string {
	var text strings.Builder
	if _, err := frame.WriteTo(f.Context(), &text, colpack.WriteOptions{NoHeader: true}); err != nil {
		return err.Error()
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func (f *fixture) want(query, rows string) {
	f.Helper()
	if got := f.answer(f.db.SQL(f.at(query))); got != rows {
		f.Errorf("%s\ngave %s\nwant %s", query, got, rows)
	}
}

func (f *fixture) wantError(err, kind error, text string) {
	f.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		f.Errorf("got %v, want %v with %q", err, kind, text)
	}
}

// write puts the ids from first up to end in the dataset t.
func (f *fixture) write(first, end int, o colpack.WriteOptions) error {
	_, err := f.db.SQL(fmt.Sprintf("select range as id from range(%d, %d)", first, end)).Write(f.Context(), f.at("@/t.colpack"), o)
	return err
}

func (f *fixture) put(name, text string) {
	f.Helper()
	w := f.client.Create(f.Context(), f.at(name), true, f.TempDir())
	must(io.WriteString(w, text))
	f.check(errors.Join(w.Sync(), w.Close()))
}

// wantObjects compares the extensions of all objects, in order.
func (f *fixture) wantObjects(extensions string) {
	f.Helper()
	var found []string
	for _, e := range must(f.client.List(f.Context(), f.folder+"/", true)) {
		found = append(found, path.Ext(e.Name))
	}
	if slices.Sort(found); strings.Join(found, "") != extensions {
		f.Errorf("the bucket has %v, want %s", found, extensions)
	}
}

func isCommit(r *http.Request) bool {
	return r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, ".manifest")
}

// beforeCommit has rival run just ahead of the next commit.
func (f *fixture) beforeCommit(rival func() error) {
	var done atomic.Bool
	f.intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if isCommit(r) && !done.Swap(true) {
			if err := rival(); err != nil {
				f.Error(err)
			}
		}
		store.ServeHTTP(w, r)
	})
}
