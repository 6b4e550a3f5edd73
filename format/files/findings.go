package files

import (
	"context"
	"slices"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/internal/types"
)

// Several machines read one table in two passes. Each surveys its share of the files, the findings
// are united, and each then reads its share with the columns and types of the whole.

// Findings is what some files say of their columns. It can be sent to another process.
type Findings []Finding

// Finding is what they say of one column.
type Finding struct {
	Name     string
	Declared types.Type // by typed files and by the names of folders
	Typed    bool       // some typed file has it
	Own      bool       // some file of the share has it, and not only a folder's name
	Text     infer.Digest
}

// Survey reads every value of the text files among paths.
func Survey(ctx context.Context, paths []string, o format.Options, r format.Request) (Findings, error) {
	s, err := open(ctx, paths, o, &Findings{})
	if err != nil {
		return nil, err
	}
	defer s.Close()
	_, err = s.Settle(ctx, r)
	return s.current().findings, err
}

// Unite gives the findings of all the shares, which are in the order of their files.
func Unite(shares []Findings) Findings {
	u := newUniter()
	for _, own := range []bool{true, false} { // the columns of folders' names come last
		for _, share := range shares {
			u.addFindings(slices.DeleteFunc(slices.Clone(share), func(f Finding) bool { return f.Own != own }))
		}
	}
	return u.found()
}

// OpenShare opens some of the files of which all is known. Its schema is that of all.
func OpenShare(ctx context.Context, paths []string, o format.Options, all Findings) (*Source, error) {
	return open(ctx, paths, o, &all)
}

// addFindings adds columns as one more file would.
func (u *uniter) addFindings(findings Findings) {
	origins, names := map[int]*origin{}, map[string]bool{}
	for _, f := range findings {
		names[f.Name] = true
	}
	for _, f := range findings {
		at := u.add(origins, f.Name, f.Declared, &origin{}, names)
		u.profiles[at].Merge(f.Text.Profile())
		u.typed[at] = u.typed[at] || f.Typed
	}
}

// found describes the columns, whose types are not yet decided.
func (u *uniter) found() Findings {
	findings := make(Findings, len(u.schema))
	for at, f := range u.schema {
		own := slices.ContainsFunc(u.origins, func(file map[int]*origin) bool { return file[at] != nil && file[at].column >= 0 })
		findings[at] = Finding{f.Name, f.Type, u.typed[at], own, u.profiles[at].Digest()}
	}
	return findings
}
