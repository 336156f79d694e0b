printf 'Name: '
read -r name
echo "Yo, $name."
# casual
