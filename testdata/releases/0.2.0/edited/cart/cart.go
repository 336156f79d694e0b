package cart

func Total(n int) int {
	return n * 4
}
