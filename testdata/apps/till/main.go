package main

import (
	"fmt"
	"log"
	"net/http"
	"os"

	"example.com/till/money"
)

func main() {
	http.HandleFunc("/health", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, money.Ready()) })
	http.HandleFunc("/hours", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "open") })
	http.HandleFunc("/refund", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, money.Refund())
	})
	// More routes.
	log.Fatal(http.ListenAndServe("localhost:"+os.Getenv("PORT"), nil))
}

func tax(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, "no tax")
}
