package encoding

// SchemeNames lists every scheme.
func SchemeNames() (names []string) {
	for _, codec := range codecs[1:] {
		names = append(names, codec.name)
	}
	return names
}
