package jvm

import (
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/toolchains"
)

func trials() toolchains.Trials {
	return toolchains.Trials{
		Locks: []string{"*.lockfile"},
		Classify: func(dir string) toolchains.Ignored {
			name, project := filepath.Base(dir), filepath.Dir(dir)
			gradle := toolchains.Has(project, "build.gradle") || toolchains.Has(project, "build.gradle.kts")
			mavenOutput := name == "target" && toolchains.Has(project, "pom.xml")
			if mavenOutput || name == "build" && gradle || name == ".gradle" {
				return toolchains.Rebuilt
			}
			return toolchains.Copied
		},
		// It would put the copy's classes into the user's repository.
		Installs: func(words []string) bool {
			return strings.Contains(words[0], "mvn") && slices.Contains(words, "install")
		},
	}
}
