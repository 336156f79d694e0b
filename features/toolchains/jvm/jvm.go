// Package jvm is the toolchain of Maven and Gradle builds.
package jvm

import (
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Language:   describeLanguage(),
		Ecosystems: []discover.Ecosystem{maven(), gradle()},
		Dialect:    dialect(),
		Runners:    runners(),
		Trials:     trials(),
		Doubt:      doubt,
		Problem:    problem,
		Reports:    reports,
		Observe:    observe,
		Expect:     expect,
		Only:       only,
	}
}

func runners() []toolchains.Runner {
	return []toolchains.Runner{
		{
			Names: []string{"mvn", "mvnw"}, Task: toolchains.FirstWordTask, Install: "install Maven",
			Plain:    "-q --quiet -B --batch-mode -ntp --no-transfer-progress -e -o --offline clean",
			Observed: true, Settings: []string{"pom.xml"},
		},
		{
			Names: []string{"gradle", "gradlew"}, Task: toolchains.FirstWordTask,
			Install: "install gradle, or add its folder to PATH",
			Plain:   "--info --stacktrace --no-daemon --offline --continue --rerun-tasks clean",
			Valued:  "--console", Folder: "-p --project-dir",
			Observed: true,
			Settings: []string{"{build,settings}.gradle{,.kts}", "gradle.properties", "*gradle.lockfile"},
		},
		{Names: []string{"java"}, Install: "install a JDK"},
		{Names: []string{"javac"}, Install: "install a JDK", TestsOrCompiles: true},
	}
}

func problem(p toolchains.Place, _ protocol.Check, missing output.Missing) string {
	if missing.Kind != output.MissingSetup {
		return ""
	}
	switch missing.Name {
	case "maven":
		return p.Fetch("mvn dependency:go-offline")
	case "gradle":
		return p.Fetch("gradle testClasses")
	default:
		return "Java was not found: install a JDK, or correct JAVA_HOME"
	}
}

func doubt(p toolchains.Pass) string {
	if p.Uncounted() && p.Check.Ecosystem == "maven" {
		return p.NoCounts()
	}
	return toolchains.AgentMustCount("gradle")(p)
}
