package s3_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/s3"
)

func TestPassingFailuresAreRetried(t *testing.T) {
	f := newFixture(t)
	var seen sync.Map
	var failures atomic.Int64
	f.intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if _, again := seen.LoadOrStore(r.Method+r.URL.String(), true); again {
			store.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		switch n := failures.Add(1); {
		case isCommit(r):
			refuse(w, http.StatusConflict, "ConditionalRequestConflict")
		case n%4 == 0:
			refuse(w, http.StatusServiceUnavailable, "SlowDown")
		case n%4 == 1:
			refuse(w, http.StatusInternalServerError, "InternalError")
		case n%4 == 2:
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			panic(http.ErrAbortHandler)
		}
	})
	f.check(f.write(0, 3, appending))
	f.want("from '@/t.colpack'", "0 1 2")
}

func TestBrokenBodiesAreTakenUp(t *testing.T) {
	f := newFixture(t)
	f.check(f.write(0, 3000, appending))
	f.check(f.exec("copy (from '@/t.colpack') to '@/a.csv'; copy (from '@/t.colpack') to '@/a.parquet'"))
	f.tamper(func(r *http.Request, body []byte) []byte {
		if r.URL.Query().Has("list-type") || len(body) < 100 {
			return body
		}
		return body[:len(body)*4/5]
	})
	for _, name := range []string{"t.colpack", "a.csv", "a.parquet"} {
		f.want("select count(*), sum(id * 2) from '@/"+name+"'", "3000,8997000")
	}
}

func TestObjectThatChangesIsAnError(t *testing.T) {
	f := newFixture(t)
	f.put("@/a.csv", "id\n1\n")
	var changed atomic.Bool
	f.intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method == http.MethodGet && !changed.Swap(true) {
			f.put("@/a.csv", "id\n2\n")
		}
		store.ServeHTTP(w, r)
	})
	f.wantError(f.exec("from '@/a.csv'"), nil, "changed while it was being read")
}

// Whichever request fails, the statement names that, and not damage or an early end.
func TestEachRefusalIsReported(t *testing.T) {
	f := fixtureOn(t, newMock())
	f.check(f.write(0, 10, appending))
	f.check(f.exec("delete from '@/t.colpack' where id = 0"))
	for _, name := range []string{"t.colpack", "a.csv", "a.csv.gz", "a.jsonl", "a.parquet", "a.arrow"} {
		if name != "t.colpack" {
			f.check(f.exec("copy (from '@/t.colpack') to '@/" + name + "'"))
		}
		for n := int64(1); ; n++ {
			var requests atomic.Int64
			f.intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
				if requests.Add(1) >= n {
					refuse(w, http.StatusForbidden, "AccessDenied")
				} else {
					store.ServeHTTP(w, r)
				}
			})
			got := f.answer(f.open(colpack.Options{S3: f.client}).File(f.at("@/" + name)))
			if f.intercept(nil); got == "1 2 3 4 5 6 7 8 9" {
				break
			}
			if !strings.Contains(got, "HTTP 403") || strings.Contains(got, "damaged") || strings.Contains(got, accessKey) || strings.Contains(got, secretKey) || n > 20 {
				t.Fatalf("%s, from request %d: %s", name, n, got)
			}
		}
	}
}

func TestCredentialsInAPathAreNotRepeated(t *testing.T) {
	f := newFixture(t)
	for _, script := range []string{"from '%s/a.csv'", "from '%s/*.csv'", "explain from '%s/t.colpack'", "copy (select 1) to '%s/a.csv'", "copy (select 1) to '%s/t.colpack'"} {
		err := f.db.Exec(t.Context(), fmt.Sprintf(script, "s3://key:"+secretKey+"@colpack"))
		if f.wantError(err, colpack.ErrInvalidArgument, "takes no credentials"); strings.Contains(fmt.Sprint(err), secretKey) {
			t.Error(err)
		}
	}
}

func TestUsualSettingsAndAnotherRegion(t *testing.T) {
	f := fixtureOn(t, newMock())
	f.put("@/a.csv", "id\n1\n")
	for name, value := range map[string]string{"ENDPOINT_URL": f.endpoint, "REGION": "eu-west-1", "ACCESS_KEY_ID": accessKey, "SECRET_ACCESS_KEY": secretKey} {
		t.Setenv("AWS_"+name, value)
	}
	f.intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if signature := r.Header.Get("Authorization"); strings.Contains(signature, accessKey) && strings.Contains(signature, "/eu-north-1/") {
			store.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
		refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
	})
	f.db = f.open(colpack.Options{TrustSQL: true, S3: s3.New(s3.Options{})})
	f.want("from '@/a.csv'", "1")
}

func TestListingHasAllPages(t *testing.T) {
	f := newFixture(t)
	for i := range 9 {
		f.put(fmt.Sprintf("@/%d.csv", i), fmt.Sprintf("id\n%d\n", i))
	}
	f.want("from '@/*.csv'", "0 1 2 3 4 5 6 7 8")
}

func TestMultipartUpload(t *testing.T) {
	const partBytes = 5 << 20 // the least that S3 takes
	f := newFixture(t)
	f.client.SetPartBytes(partBytes)
	data, path := make([]byte, partBytes+1000), f.at("@/big")
	must(rand.NewChaCha8([32]byte{}).Read(data))
	var open, completions atomic.Int64
	f.intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		switch query := r.URL.Query(); {
		case query.Has("uploads"):
			open.Add(1)
		case r.Method == http.MethodDelete:
			open.Add(-1)
		case r.Method == http.MethodPost && completions.Add(1) == 1: // its answer is lost
			store.ServeHTTP(httptest.NewRecorder(), r)
			open.Add(-1)
			panic(http.ErrAbortHandler)
		}
		store.ServeHTTP(w, r)
	})
	upload := func(ctx context.Context, between func()) error {
		w := f.client.Create(ctx, path, false, t.TempDir())
		must(w.Write(data))
		between()
		return errors.Join(w.Sync(), w.Close())
	}
	ctx, cancel := context.WithCancel(t.Context())
	f.wantError(upload(ctx, cancel), context.Canceled, "")
	f.check(upload(t.Context(), func() { f.wantObjects("") }))
	f.wantError(upload(t.Context(), func() {}), fs.ErrExist, "")
	body := must(f.client.Read(t.Context(), path, "", 0, -1))
	defer body.Close()
	if !bytes.Equal(must(io.ReadAll(body)), data) || open.Load() != 0 {
		t.Errorf("the object differs, or %d uploads are left open", open.Load())
	}
}
