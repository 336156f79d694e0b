package jvm

import (
	"strings"

	"proofmark/features/toolchains/discover"
)

// class is what a class file says of itself. Names have slashes, as in "shop/Cart".
type class struct {
	name, super string
	// source is the bare name of the file that it was compiled from.
	source string
	// texts are its string constants.
	texts []string
	// mentions are its constants that hold the word "Test", such as the names of the classes that it uses.
	mentions []string
	// suite says that it has JUnit run tests that stand elsewhere.
	suite bool
}

// cursor reads big-endian data. Past the end it gives zeros, and remembers that.
type cursor struct {
	data string
	cut  bool
}

func (c *cursor) take(n int) (taken string) {
	if n < 0 || n > len(c.data) {
		c.data, c.cut = "", true
		return ""
	}
	taken, c.data = c.data[:n], c.data[n:]
	return taken
}

func (c *cursor) number(size int) (n int) {
	for _, b := range []byte(c.take(size)) {
		n = n<<8 | int(b)
	}
	return n
}

// attributes reads a table of them, by the indexes of their names.
func (c *cursor) attributes() map[int]string {
	table := map[int]string{}
	for n := c.number(2); n > 0 && !c.cut; n-- {
		name := c.number(2)
		table[name] = c.take(c.number(4))
	}
	return table
}

// readClass parses a class file, as chapter 4 of the JVM's specification lays it out.
func readClass(data string) (found class, ok bool) {
	c := &cursor{data: data}
	if !strings.HasPrefix(c.take(8), "\xca\xfe\xba\xbe") {
		return found, false
	}
	utf8, refers := map[int]string{}, map[int]int{}
	var constants []int
	for i, count := 1, c.number(2); i < count; i++ {
		switch c.number(1) {
		case 1: // text
			if utf8[i] = c.take(c.number(2)); strings.Contains(utf8[i], "Test") {
				found.mentions = append(found.mentions, strings.Clone(utf8[i]))
			}
			found.suite = found.suite || discover.ContainsAny(utf8[i],
				"junit/runners/Suite", "junit/platform/suite/", "junit/framework/TestSuite", "cucumber/junit/")
		case 7: // class
			refers[i] = c.number(2)
		case 8: // string
			constants = append(constants, c.number(2))
		case 16, 19, 20: // method type, module, package
			c.take(2)
		case 15: // method handle
			c.take(3)
		case 3, 4, 9, 10, 11, 12, 17, 18: // short numbers, and pairs of indexes
			c.take(4)
		case 5, 6: // long numbers, which take two places
			c.take(8)
			i++
		default:
			return found, false
		}
	}
	c.take(2) // access flags
	found.name = utf8[refers[c.number(2)]]
	found.super = utf8[refers[c.number(2)]]
	c.take(2 * c.number(2)) // interfaces
	for range 2 {           // fields, then methods
		for n := c.number(2); n > 0 && !c.cut; n-- {
			c.take(6)
			c.attributes()
		}
	}
	for name, value := range c.attributes() {
		if utf8[name] == "SourceFile" {
			found.source = utf8[(&cursor{data: value}).number(2)]
		}
	}
	for _, i := range constants {
		found.texts = append(found.texts, utf8[i])
	}
	return found, !c.cut
}
