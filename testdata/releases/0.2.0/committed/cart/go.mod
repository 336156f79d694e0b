module cart

go 1.26
