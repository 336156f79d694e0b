package source

// Fill stands for each byte of a string but the first, in what Mask returns.
const Fill = '\x01'

// Strip blanks the comments and strings of a file. Every byte and line keeps its
// place, a string leaves one quote behind, and the expressions in a template stay.
func (s Syntax) Strip(text string) string {
	out := []byte(text)
	for l := range s.scan(text) {
		if Blank(out[l.start:l.end]); !l.comment && !l.resumes {
			out[l.start] = '"'
		}
	}
	return string(out)
}

// Mask returns a file with its comments blanked, and the same with each string
// turned into a quote and a run of Fill. A template is one string, with its
// expressions. Both keep every offset.
func (s Syntax) Mask(text string) (withoutComments, code string) {
	plain, masked := []byte(text), []byte(text)
	start, depth := 0, 0
	for l := range s.scan(text) {
		if depth == 0 {
			start = l.start
		}
		if l.resumes {
			depth--
		}
		if l.pauses {
			depth++
		}
		switch {
		case depth > 0:
		case l.comment:
			Blank(plain[start:l.end])
			Blank(masked[start:l.end])
		default:
			masked[start] = '"'
			for i := start + 1; i < l.end; i++ {
				masked[i] = Fill
			}
		}
	}
	return string(plain), string(masked)
}

// Blank turns all but the line ends into spaces.
func Blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}
