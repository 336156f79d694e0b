#!/usr/bin/env bash
# Ruby and PHP, with their test runners and linters.
source "$(dirname "$0")/lib.bash"

debian ruby ruby-bundler rake ruby-rspec ruby-minitest ruby-test-unit ruby-railties ruby-bootsnap rubocop \
	php-cli phpunit composer php-codesniffer
