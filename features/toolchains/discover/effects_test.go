package discover_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"proofmark/features/toolchains/builtin"
	"proofmark/features/toolchains/discover"
)

func isDiscovered(t *testing.T, file, text string) bool {
	t.Helper()
	result, err := discover.Find(builtin.All().Ecosystems(), fstest.MapFS{file: {Data: []byte(text)}}, fstest.MapFS{})
	if err != nil || len(result.Warnings) > 0 {
		t.Fatal(err, result.Warnings)
	}
	return len(result.Checks) > 0
}

func TestARecipeThatPublishesOrRewritesIsNoCheck(t *testing.T) {
	for want, lines := range map[bool]string{
		false: `docker push shop
			docker --context prod image push shop
			docker buildx build --push -t shop .
			docker buildx build --output type=registry .
			docker compose -f prod.yml push
			timeout -k 5 60 docker push shop
			sudo -E docker push shop
			sh -c 'cd app && docker push shop'
			$(DOCKER) push shop
			$(Q)docker push shop
			npm publish --access public
			pnpm -r publish
			npx wrangler deploy
			python3 -m twine upload dist/*
			cargo publish
			./mvnw clean deploy
			./gradlew :lib:publish
			dotnet nuget push a.nupkg
			git push --tags
			goreleaser release --clean
			kubectl -n prod apply -f k8s
			helm upgrade --install shop chart
			terraform -chdir=infra apply
			scp shop web:/srv
			scp shop $(TARGET)
			rsync -a dist/ me@web:/srv --delete
			aws s3 sync dist s3://shop --acl public-read
			ssh web systemctl restart shop
			./scripts/deploy.sh prod
			bash ci/build-and-push.sh
			npm run deploy:prod
			make -C app push
			go fmt ./...
			go run mvdan.cc/gofumpt@latest -w .
			golangci-lint fmt
			cargo +nightly fmt
			uv run ruff format
			black .
			dotnet format
			./gradlew spotlessApply
			terraform fmt
			php ./tools/php-cs-fixer.phar fix
			php -d memory_limit=-1 vendor/bin/php-cs-fixer fix
			tools/php-cs-fixer-v3.phar fix`,
		true: `docker build -t push .
			docker buildx build --load --cache-from type=registry,ref=shop .
			docker compose run --rm app pytest -k push
			echo now run docker push
			npm publish --dry-run
			npm run test:deploy
			npm test -- push
			pnpm --filter deploy test
			npx wrangler deploy --dry-run --outdir dist
			twine check dist/*
			dotnet publish -c Release
			./gradlew publishToMavenLocal
			goreleaser release --snapshot
			goreleaser check
			kubectl apply --dry-run=client -f k8s
			helm lint deploy
			terraform validate
			rsync -a static/ $(OUT)
			scp web:/srv/fixtures.tgz .
			aws s3 cp s3://shop/fixtures.tgz .
			go test ./deploy
			cd deploy
			timeout 60 go test ./deploy
			bash -n deploy.sh
			./upload-server --self-test
			make -C deploy all
			make release
			./scripts/test-deploy.sh
			sh run.sh tests/upload_test.sh
			gofmt -l .
			go test fmt
			golangci-lint fmt --diff
			cargo fmt --all -- --check
			cargo test fmt
			ruff format --check
			black --check .
			dotnet format --verify-no-changes
			terraform fmt -check
			shfmt -i 2 -d .
			php tools/php-cs-fixer.phar fix --dry-run`,
	} {
		for line := range strings.SplitSeq(lines, "\n") {
			if line = strings.TrimSpace(line); isDiscovered(t, "Makefile", "build:\n\tcc a.c\n\t"+line+"\n") != want {
				t.Errorf("%s: want a check: %v", line, want)
			}
		}
	}
}

func TestEffectsAreFoundInAllThatATaskStarts(t *testing.T) {
	for _, c := range [][2]string{
		{"Makefile", "build: image\n\tcc a.c\nimage:\n\tSTEP\n"},
		{"Makefile", "build:\n\t$(MAKE) app image TAG=1\napp:\n\tcc a.c\nimage:\n\tSTEP\n"},
		{"justfile", "build: (image \"1\")\nimage tag:\n  STEP\n"},
		{"justfile", "build:\n  just image 1\nimage tag:\n  STEP\n"},
		{"Taskfile.yml", "tasks:\n  build: {deps: [image]}\n  image: STEP\n"},
		{"Taskfile.yml", "tasks:\n  build: {deps: [image]}\n  image: {requires: {vars: [TAG]}, cmd: STEP}\n"},
		{"Taskfile.yml", "tasks:\n  build: {cmds: [cc a.c, {defer: STEP}]}\n"},
		{"mise.toml", "[tasks.build]\nrun = 'cc a.c'\ndepends_post = ['image']\n[tasks.image]\nrun = 'STEP'\n"},
		{"composer.json", `{"scripts": {"test": ["phpunit", "@image"], "image": "STEP"}}`},
		{"package.json", `{"scripts": {"build": "tsc", "postbuild": "STEP"}}`},
		{"tox.ini", "[testenv]\ncommands = STEP\n"},
	} {
		for step, want := range map[string]bool{"docker build .": true, "docker push shop": false, "go fmt .": false} {
			if got := isDiscovered(t, c[0], strings.ReplaceAll(c[1], "STEP", step)); got != want {
				t.Errorf("%s in %q: is a check: %v", step, c[1], got)
			}
		}
	}
}
