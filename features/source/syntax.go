package source

// Syntax is what must be known of a language to find its comments and strings.
type Syntax struct {
	// literals are tried in order.
	literals []Delimiters
	// Script adds templates with ${expressions} between backticks, and regular expressions between slashes.
	Script bool
	// Lifetimes says that an apostrophe opens a literal only around one character.
	Lifetimes bool
}

// Only returns a syntax with these comments and strings alone. They are tried in order.
func Only(literals ...Delimiters) Syntax { return Syntax{literals: literals} }

// Quoted returns a syntax with these comments and strings, and then short strings in either quote.
func Quoted(own ...Delimiters) Syntax {
	return Only(append(own, ShortString(`"`), ShortString(`'`))...)
}

// Slashed is Quoted with the comments // and /* */.
func Slashed(own ...Delimiters) Syntax {
	return Quoted(append(own, LineComment("//"), Delimiters{open: "/*", close: "*/", comment: true})...)
}

// Delimiters open and close a comment or a string.
type Delimiters struct {
	open, close string
	comment     bool
	// escapes says that a backslash hides the next byte.
	escapes bool
	// oneLine says that, with no partner on its line, the opener is plain code,
	// such as an apostrophe in markup.
	oneLine bool
	// lineStart says that the opener counts only there.
	lineStart bool
}

// LineComment is a comment that runs to the end of its line.
func LineComment(open string) Delimiters { return Delimiters{open: open, close: "\n", comment: true} }

// MarginComment is a comment whose opener and closer each begin a line.
func MarginComment(open, end string) Delimiters {
	return Delimiters{open: open, close: "\n" + end, comment: true, lineStart: true}
}

// RawString is a string in which a backslash means nothing.
func RawString(open, end string) Delimiters { return Delimiters{open: open, close: end} }

// LongString is a string that may span lines.
func LongString(quote string) Delimiters { return Delimiters{open: quote, close: quote, escapes: true} }

// ShortString is a string within one line.
func ShortString(quote string) Delimiters {
	return Delimiters{open: quote, close: quote, escapes: true, oneLine: true}
}
