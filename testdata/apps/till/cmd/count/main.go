package main

import "fmt"

func main() {
	fmt.Println("How many?")
	var coins int
	if _, err := fmt.Scan(&coins); err == nil {
		report(coins)
	}
}

func report(coins int) {
	fmt.Println("Counted", coins)
}
