package browser

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheLogbookKeepsTheLastThousandOfEachKind(t *testing.T) {
	var log pageLog
	for i := range 1001 {
		log.fault(fmt.Sprint("error ", i))
		log.message(fmt.Sprint(i, strings.Repeat("x", 3000)))
		log.addRequest(&request{})
	}
	if len(log.errors) != 1000 || len(log.messages) != 1000 || len(log.requests) != 1000 || log.dropped != 2 {
		t.Fatalf("%d errors, %d messages, %d requests, %d dropped", len(log.errors), len(log.messages),
			len(log.requests), log.dropped)
	}
	if log.errors[0].text != "error 1" || log.requests[0].number != 2 || len(log.messages[0].text) > 2000 {
		t.Errorf("the first are %q, request %d, and a message of %d bytes", log.errors[0].text, log.requests[0].number,
			len(log.messages[0].text))
	}
}
