package s3_test

import (
	"bytes"
	"crypto/rand"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// mock is as much of S3 as the client uses, for one bucket, with a clock that a test can set.
type mock struct {
	mu      sync.Mutex
	now     time.Time
	objects map[string]*mockObject
	uploads map[string]*mockObject
}

type mockObject struct {
	data       []byte
	parts      map[int][]byte
	tag, mark  string
	modifiedAt time.Time
}

const markHeader = "X-Amz-Meta-Colpack-Upload"

func newMock() *mock {
	return &mock{now: time.Now().UTC().Truncate(time.Second), objects: map[string]*mockObject{}, uploads: map[string]*mockObject{}}
}

func (m *mock) wait(d time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now = m.now.Add(d)
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>the key %s, with %s</Message></Error>", code, accessKey, secretKey)
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	if o := m.handle(w, r, body); o != nil {
		w.Header().Set("ETag", o.tag)
		w.Header().Set(markHeader, o.mark)
		http.ServeContent(w, r, "", o.modifiedAt, bytes.NewReader(o.data))
	}
}

// handle answers a request, or gives the object that it reads.
func (m *mock) handle(w http.ResponseWriter, r *http.Request, body []byte) *mockObject {
	m.mu.Lock()
	defer m.mu.Unlock()
	key, query := strings.TrimPrefix(r.URL.Path, "/colpack/"), r.URL.Query()
	id := query.Get("uploadId")
	switch upload := m.uploads[id]; {
	case query.Has("list-type"):
		m.list(w, query.Get("prefix"), query.Has("delimiter"), query.Get("continuation-token"))
	case query.Has("uploads"):
		id = rand.Text()
		m.uploads[id] = &mockObject{parts: map[int][]byte{}, mark: r.Header.Get(markHeader)}
		fmt.Fprintf(w, "<InitiateMultipartUploadResult><UploadId>%s</UploadId></InitiateMultipartUploadResult>", id)
	case id != "" && upload == nil:
		refuse(w, http.StatusNotFound, "NoSuchUpload")
	case id != "" && r.Method == http.MethodPut:
		upload.parts[must(strconv.Atoi(query.Get("partNumber")))] = body
		w.Header().Set("ETag", `"part"`)
	case r.Method == http.MethodDelete && id != "":
		delete(m.uploads, id)
	case r.Method == http.MethodDelete:
		delete(m.objects, key)
	case r.Header.Get("If-None-Match") == "*" && m.objects[key] != nil:
		refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
	case id != "":
		var data []byte
		for i := range len(upload.parts) {
			data = append(data, upload.parts[i+1]...)
		}
		delete(m.uploads, id)
		m.put(key, data, upload.mark)
		fmt.Fprint(w, "<CompleteMultipartUploadResult/>")
	case r.Method == http.MethodPut:
		m.put(key, body, r.Header.Get(markHeader))
	case m.objects[key] == nil:
		refuse(w, http.StatusNotFound, "NoSuchKey")
	default:
		return m.objects[key]
	}
	return nil
}

func (m *mock) put(key string, data []byte, mark string) {
	m.objects[key] = &mockObject{data: data, tag: strconv.Quote(rand.Text()), mark: mark, modifiedAt: m.now}
}

// list gives short pages, so that most listings have several.
func (m *mock) list(w io.Writer, prefix string, delimited bool, after string) {
	const pageKeys = 7
	type item struct {
		Key, ETag    string
		Size         int
		LastModified time.Time
	}
	type folder struct{ Prefix string }
	var page struct {
		XMLName               xml.Name `xml:"ListBucketResult"`
		Contents              []item
		CommonPrefixes        []folder
		IsTruncated           bool
		NextContinuationToken string `xml:",omitempty"`
	}
	for _, key := range slices.Sorted(maps.Keys(m.objects)) {
		rest, ok := strings.CutPrefix(key, prefix)
		name, _, isFolder := strings.Cut(rest, "/")
		if isFolder = isFolder && delimited; isFolder {
			key = prefix + name + "/"
		}
		if !ok || key <= after {
			continue
		}
		if len(page.Contents)+len(page.CommonPrefixes) == pageKeys {
			page.IsTruncated, page.NextContinuationToken = true, after
			break
		}
		if after = key; isFolder {
			page.CommonPrefixes = append(page.CommonPrefixes, folder{key})
		} else {
			o := m.objects[key]
			page.Contents = append(page.Contents, item{key, o.tag, len(o.data), o.modifiedAt})
		}
	}
	_ = xml.NewEncoder(w).Encode(page) // the client may have gone
}
