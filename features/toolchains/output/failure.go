package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"proofmark/protocol"
)

const (
	maxFailureLines = 40
	// maxReadLines is how far into a failure's text its location is looked for.
	maxReadLines = 200
	maxPlaces    = 24
	// excerptFailures is how many failures share an excerpt.
	excerptFailures = 8
)

// Failure is a protocol.Failure while it is being read.
type Failure struct {
	protocol.Failure
	Format string
	stream *Stream
	// Near is the package or folder from which its relative paths may start.
	Near    string
	Heading string
	Lines   []string
	read    int
	// Places are the locations in its lines. The first that is a file of the
	// workspace is taken, and failing that declared, where the test starts.
	Places   []Place
	Declared Place
	// Remarks are what the test itself said, if its runner prints a log line and a failed assertion alike.
	Remarks []Remark
	// missing is set when it says that a module or program is absent.
	missing bool
	// warning marks a complaint that matters only when nothing else went wrong.
	warning bool
}

// Add takes a line of the failure's own text. A nil failure takes nothing.
func (f *Failure) Add(line string) {
	if f == nil || f.read >= maxReadLines || strings.TrimSpace(line) == "" || f.stream.isLibraryFrame(line) {
		return
	}
	f.read++
	if len(f.Places) < maxPlaces {
		if at, ok := f.stream.PlaceIn(Clip(line, MaxText)); ok {
			f.Places = append(f.Places, at)
		}
	}
	if len(f.Lines) < maxFailureLines {
		f.Lines = append(f.Lines, Clip(line, MaxText))
	}
}

// Say gives the failure its message, unless it has one.
func (f *Failure) Say(message string) {
	f.Message = cmp.Or(f.Message, Clip(strings.TrimSpace(message), MaxText))
}

// At gives a complaint its location.
func (f *Failure) At(path, line, column string) *Failure {
	f.Declared = Place{Clip(path, MaxText), Number(line), Number(column)}
	return f
}

func (p *Parser) isLibraryFrame(line string) bool {
	line = strings.TrimSpace(line)
	for i := range p.dialects {
		if is := p.dialects[i].LibraryFrame; is != nil && is(line) {
			return true
		}
	}
	return false
}

// Message is the first of lines, with the next if it only introduces that.
func Message(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	first := strings.TrimSpace(lines[0])
	if strings.HasSuffix(first, ":") && len(lines) > 1 {
		first += " " + strings.TrimSpace(lines[1])
	}
	return first
}

// addValues completes a message that names an assertion and not the values that it compared, as in
// "expect(received).toBe(expected)". Two failures of one test are told apart by their messages.
func (f *Failure) addValues() {
	if !slices.ContainsFunc([]string{"expect(", "actual - expected", "deeply equal", "`left "}, func(sign string) bool {
		return strings.Contains(f.Message, sign)
	}) {
		return
	}
	var values []string
	for _, line := range f.Lines {
		line = strings.Join(strings.Fields(line), " ")
		if valueLine.Match(line) != nil && diffLegend.Match(line) == nil {
			values = append(values, line)
		}
	}
	if len(values) > 0 {
		f.Message = Clip(f.Message+" ("+strings.Join(values, "; ")+")", MaxText)
	}
}

var (
	valueLine  = Pattern("", `^(?:[-+] |(?:(?:Expected|Received)(?: \w+){0,3}|left|right): )`)
	diffLegend = Pattern("", `^[-+] (?:[Ee]xpected|Received|actual)(?: [-+] \w+)?(?: \.\.\. Lines skipped)?$`)
)

// settle gives the failures their messages and locations, and removes duplicates.
func (p *Parser) settle() []*Failure {
	failures := slices.Clone(p.Failures)
	if slices.ContainsFunc(failures, func(f *Failure) bool { return !f.warning }) {
		failures = slices.DeleteFunc(failures, func(f *Failure) bool { return f.warning })
	}
	files := newFinder(p.folders, p.root, p.cwd, failures)
	seen := map[protocol.Failure]bool{}
	return slices.DeleteFunc(failures, func(f *Failure) bool {
		f.takeRemark(files)
		f.Say(Message(f.Lines))
		f.addValues()
		f.Message = strings.ReplaceAll(f.Message, " "+p.root+"/", " ")
		f.Message = strings.ReplaceAll(f.Message, "'"+p.root+"/", "'")
		places := append(slices.Clone(f.Places), f.Declared)
		if f.Format == FormatComplaint {
			places = slices.Insert(places, 0, f.Declared)
		}
		for _, at := range places {
			if path := files.find(at.Path, f.Near); path != "" {
				f.Path, f.Line, f.Column = path, at.line, at.column
				break
			}
		}
		if f.Path != "" && strings.HasSuffix(slashed(f.Test), "/"+f.Path) {
			f.Test = f.Path // node:test names a file that failed to load by its whole path.
		}
		repeated := seen[f.Failure]
		seen[f.Failure] = true
		return repeated
	})
}

// excerpt shares its room among the first failures, and ends with the
// summaries. With no failure to show, it is the end of the output.
func excerpt(failures []*Failure, summaries, tail []string) string {
	if len(failures) == 0 || failures[0].warning {
		return strings.Join(lastLines(tail, MaxExcerpt), "\n")
	}
	ending := lastLines(summaries, MaxExcerpt/8)
	if !slices.ContainsFunc(failures, func(f *Failure) bool { return f.Test != "" }) {
		// A complaint may not be why the command failed, so show the end of the output too.
		ending = lastLines(tail[max(0, len(tail)-1):], MaxExcerpt/8)
	}
	const moreRoom = len("… and 100 more\n")
	room := MaxExcerpt - len(strings.Join(ending, "\n")) - moreRoom
	var lines []string
	for i, f := range failures {
		share := room / max(1, min(len(failures), excerptFailures)-i)
		if len(f.Heading) >= share {
			lines = append(lines, fmt.Sprintf("… and %d more", len(failures)-i))
			break
		}
		for _, line := range append([]string{f.Heading}, f.Lines...) {
			if share -= len(line) + 1; share < 0 {
				break
			}
			lines, room = append(lines, line), room-len(line)-1
		}
	}
	ending = slices.DeleteFunc(ending, func(line string) bool { return slices.Contains(lines, line) })
	return strings.Join(append(lines, ending...), "\n")
}

func lastLines(lines []string, room int) []string {
	for i, line := range slices.Backward(lines) {
		if room -= len(line) + 1; room < 0 {
			return lines[i+1:]
		}
	}
	return lines
}
