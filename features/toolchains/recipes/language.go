package recipes

import (
	"proofmark/features/judge"
	"proofmark/features/language"
)

func describeLanguage() language.Language {
	return language.Language{
		Files: judge.Language{
			Name: "make", Data: ".mk", Manifests: "Makefile makefile GNUmakefile justfile Justfile .justfile",
		},
	}
}
