echo 1..1
if grep -q Yo bin/greet.sh; then echo 'not ok 1 - greets'; exit 1; fi
echo 'ok 1 - greets'
