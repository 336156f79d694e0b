// Package money is what the till knows.
package money

func Refund() int {
	return 0
}

func Ready() bool {
	return true
}
