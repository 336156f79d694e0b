package discover

import (
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains/shell"
)

// publishingCommands lists, for each program, the subcommands that publish or deploy.
func publishingCommands(program string) []string {
	switch program {
	case "docker", "podman", "buildah", "nerdctl", "docker-compose":
		return []string{"push", "image push", "manifest push", "compose push", "stack deploy", "service update"}
	case "npm", "pnpm", "yarn", "bun", "deno", "jsr", "lerna", "changeset", "vsce", "ovsx",
		"cargo", "uv", "poetry", "pdm", "hatch", "flit", "maturin", "dart", "flutter":
		return []string{"publish", "npm publish", "pub publish"}
	case "git", "gem", "nuget", "dotnet", "oras", "crane", "buf":
		return []string{"push", "nuget push"}
	case "twine":
		return []string{"upload"}
	case "mix":
		return []string{"hex.publish"}
	case "rake":
		return []string{"release", "deploy"}
	case "gh":
		return []string{"release create", "release upload"}
	case "kubectl", "oc":
		return []string{"apply", "create", "replace", "patch", "delete", "set", "rollout restart"}
	case "helm", "helmfile":
		return []string{"install", "upgrade", "push", "apply", "sync"}
	case "terraform", "tofu", "terragrunt", "pulumi":
		return []string{"apply", "destroy", "up"}
	case "cdk", "sam", "serverless", "sls", "firebase", "netlify", "vercel", "fly", "flyctl", "wrangler", "kamal",
		"skaffold", "mkdocs", "docusaurus":
		return []string{"deploy", "publish", "pages deploy", "gh-deploy"}
	case "gcloud":
		return []string{"app deploy", "run deploy", "functions deploy", "builds submit"}
	case "aws":
		return []string{"cloudformation deploy", "lambda update-function-code", "ecs update-service"}
	}
	return nil
}

// publishes reports whether a command sends something to a registry or another machine.
func publishes(words []string) bool {
	// With -n, a shell only checks a script's syntax.
	isShell := HasAny(words[:1], "sh", "bash") && !HasAny(words, "-n")
	if !isShell && !HasAny(words[:1], "sudo", "xargs", "timeout", "nohup", "exec", "dotenv") {
		return publishesItself(words)
	}
	// These start another command, which follows their own flags and numbers, and may be quoted.
	for i := 1; i < len(words); i++ {
		if publishesItself(words[i:]) ||
			strings.Contains(words[i], " ") && slices.ContainsFunc(shell.Commands(words[i]), publishesItself) {
			return true
		}
		if strings.IndexAny(words[i], "-0123456789") != 0 && !strings.HasPrefix(words[i-1], "-") {
			break
		}
	}
	return false
}

func publishesItself(words []string) bool {
	// A variable that silences a line of a Makefile leaves its mark before the name.
	program, args := strings.TrimLeft(shell.Program(words[0]), "@$"), words[1:]
	if HasAny(args, "--dry-run", "--dryrun", "--dry-run=true", "--dry-run=client", "--dry-run=server", "--help",
		"--version") {
		return false
	}
	if slices.ContainsFunc(publishingCommands(program), func(command string) bool {
		return hasSubcommand(args, strings.Fields(command))
	}) {
		return true
	}
	anyArg := func(is func(string) bool) bool { return slices.ContainsFunc(args, is) }
	switch program {
	case "ssh", "sftp", "gh-pages", "semantic-release", "release-it":
		return true
	case "ansible-playbook":
		return !HasAny(args, "--check", "--syntax-check")
	case "goreleaser":
		return (len(args) == 0 || args[0] == "release" || strings.HasPrefix(args[0], "-")) &&
			!anyArg(func(arg string) bool { return ContainsAny(arg, "--snapshot", "publish") })
	case "vercel":
		return HasAny(args, "--prod") && !HasAny(args, "build")
	case "docker", "docker-compose", "podman", "depot":
		return anyArg(pushesImage)
	case "scp", "rsync", "gsutil", "rclone", "aws":
		return copiesAway(program, args)
	case "mvn", "mvnw", "gradle", "gradlew":
		return anyArg(func(arg string) bool {
			goal := arg[strings.LastIndexByte(arg, ':')+1:]
			return HasAny([]string{goal}, "deploy", "jib") || HasAny([]string{arg}, "jib:build", "release:perform") ||
				strings.HasPrefix(goal, "publish") && !strings.HasSuffix(goal, "Local")
		})
	case "make", "gmake", "just", "task", "mise", "composer", "npm", "pnpm", "yarn", "bun", "turbo":
		// A task that could be read has been replaced by its commands. Of any other only the name is known.
		return !HasAny(args, "exec", "dlx", "install", "add") && anyArg(func(arg string) bool {
			return namedForPublishing(arg) && hasSubcommand(withoutRun(args), []string{arg})
		})
	}
	if program == "" || strings.Contains(program, "{{") {
		// The program is computed, as in `$(DOCKER) push`.
		return hasSubcommand(args, []string{"push"}) || anyArg(pushesImage)
	}
	return program == "deploy" || program == "publish" || path.Ext(program) == ".sh" && namedForPublishing(program)
}

// hasSubcommand reports whether the arguments start with these words, apart from flags and their values.
func hasSubcommand(args, subcommand []string) bool {
	mayBeValue := false
	for _, arg := range args {
		isFlag := strings.HasPrefix(arg, "-")
		if arg == subcommand[0] && !isFolder(args, arg) {
			if subcommand = subcommand[1:]; len(subcommand) == 0 {
				return true
			}
		} else if arg == "--" || !isFlag && !mayBeValue && !ContainsAny(arg, "$", "{{") {
			return false
		}
		mayBeValue = isFlag && !strings.Contains(arg, "=")
	}
	return false
}

// isFolder reports whether an argument names a folder or a package, as in `make -C deploy test`.
func isFolder(args []string, arg string) bool {
	i := slices.Index(args, arg)
	return i > 0 && HasAny(args[i-1:i], "-C", "-d", "-f", "-w", "--dir", "--cwd", "--prefix", "--filter", "--workspace")
}

func withoutRun(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "run" || arg == "run-script" })
}

func pushesImage(arg string) bool {
	return arg == "--push" || strings.Contains(arg, "push=true") ||
		// A cache that is only read is named in the same way, by its ref.
		strings.Contains(arg, "type=registry") && !strings.Contains(arg, "ref=")
}

// copiesAway reports whether a copy goes to another machine, as far as its arguments show.
func copiesAway(program string, args []string) bool {
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if len(operands) < 2 || program != "scp" && program != "rsync" && !HasAny(args, "cp", "sync", "rsync", "copy") {
		return false
	}
	isRemote := func(arg string) bool {
		host, _, found := strings.Cut(arg, ":")
		return found && len(host) > 1 && !strings.Contains(host, "/")
	}
	// In a download, the remote place is followed by a local one.
	i := slices.IndexFunc(args, isRemote)
	if i < 0 {
		return program == "scp" // Its target is in a variable.
	}
	return i == len(args)-1 || strings.HasPrefix(args[i+1], "-") || isRemote(args[len(args)-1])
}

// namedForPublishing recognises a name such as deploy, docker:push or build-and-publish.sh, but not test-deploy.
func namedForPublishing(name string) bool {
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(":-_.", r) })
	return !strings.HasPrefix(name, "-") && HasAny(parts, "deploy", "publish", "push", "upload") &&
		!HasAny(parts, "test", "tests", "check", "lint", "verify", "validate", "pre", "dry", "db")
}
