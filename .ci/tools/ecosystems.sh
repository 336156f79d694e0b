#!/usr/bin/env bash
# The toolchains of the sample projects in testdata/projects.
source "$(dirname "$0")/lib.bash"

# Maven runs offline, on the plugins and the JUnit in /usr/share/maven-repo.
packages=(cmake gcc libc6-dev make python3-pytest
	maven junit4 libmaven-compiler-plugin-java libmaven-resources-plugin-java libsurefire-java)
command -v npm >/dev/null || packages+=(nodejs npm)
command -v cargo >/dev/null || packages+=(cargo)
command -v javac >/dev/null || packages+=(default-jdk-headless)
debian "${packages[@]}"

conda runtimes bun=1.3.11 deno=2.8.0 just=1.48.1
from_npm monorepo pnpm@10.34.10 turbo@2.11.14
for program in runtimes/bin/{bun,deno,just} monorepo/node_modules/.bin/{pnpm,turbo}; do
	link "$program"
done
from_npm node-runners tape@5.11.0 webpack@5.114.2
from_npm node-tsc7 typescript@7.0.2
from_npm node-ava ava@6.4.1
