package jvm

import (
	"reflect"
	"testing"

	"proofmark/protocol"
)

// cart is a class with a long, a string and one field among its parts.
const cart = "\xca\xfe\xba\xbe\x00\x00\x00\x37\x00\x0b" +
	"\x01\x00\x09shop/Cart\x07\x00\x01\x05\x00\x00\x00\x00\x00\x00\x00\x05\x01\x00\x09shop/Base\x07\x00\x05" +
	"\x01\x00\x0aSourceFile\x01\x00\x07Cart.kt\x01\x00\x06a.json\x08\x00\x09" +
	"\x00\x21\x00\x02\x00\x06\x00\x00" + "\x00\x01\x00\x00\x00\x01\x00\x01\x00\x00" + "\x00\x00" +
	"\x00\x01\x00\x07\x00\x00\x00\x02\x00\x08"

func TestAClassIsReadOnlyWhole(t *testing.T) {
	want := class{name: "shop/Cart", super: "shop/Base", source: "Cart.kt", texts: []string{"a.json"}}
	if got, ok := readClass(cart); !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, ok)
	}
	for n := range len(cart) {
		if _, ok := readClass(cart[:n]); ok {
			t.Errorf("its first %d bytes were taken for a class", n)
		}
	}
}

func FuzzReadClass(f *testing.F) {
	f.Add(cart)
	f.Fuzz(func(t *testing.T, data string) {
		if c, _ := readClass(data); len(c.name) > len(data) {
			t.Fatal("its name is not from the file")
		}
	})
}

func TestAClassProvesOneSourceOrNone(t *testing.T) {
	for want, files := range map[string][]string{
		"app/src/main/java/shop/Cart.java": {"app/src/main/java/shop/Cart.java", "app/src/main/old/shop/Cart.java"},
		"app/code/shop/Cart.java": {
			"app/code/shop/Cart.java", "lib/src/main/java/shop/Cart.java", "app/code/other/Cart.java",
		},
		"": {"app/one/shop/Cart.java", "app/two/shop/Cart.java"},
	} {
		p := products{byName: map[string][]string{"Cart.java": files}}
		if got := p.sourceOf("app", "main", class{name: "shop/Cart$1"}); got != want {
			t.Errorf("of %q: got %q, want %q", files, got, want)
		}
	}
}

func TestOnly(t *testing.T) {
	tests := []protocol.TestResult{{Name: "shop.CartTest.adds[1]"}, {Path: "src/test/java/shop/PayTest.java"}}
	for command, want := range map[string][]string{
		"mvn test": {
			"mvn", "test", "-Dtest=shop.CartTest#adds,PayTest",
			"-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false",
		},
		"./gradlew test -i": {"./gradlew", "test", "--tests=PayTest", "--tests=shop.CartTest.adds", "-i"},
		"mvn install":       nil,
		"gen && mvn test":   nil,
	} {
		got, ok := only(nil, protocol.Check{Command: command}, tests)
		if ok != (want != nil) || !reflect.DeepEqual(got.Argv, want) {
			t.Errorf("%s: got %q, %v", command, got.Argv, ok)
		}
	}
}
