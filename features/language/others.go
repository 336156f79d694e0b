package language

import (
	"proofmark/features/judge"
	"proofmark/features/source"
)

// others returns the languages that have no toolchain. Their files are code all the same, and need proof.
// A toolchain that claims one of these endings takes it over, so nothing here has to change.
func others() []Language {
	return []Language{
		{Files: judge.Language{Name: "web", Data: ".html .htm .css .scss .sass .less .styl"}},
		{Files: judge.Language{Name: "assembly", Sources: ".s .asm"}},
		{
			Files:        judge.Language{Name: "shell", Data: ".sh .bash .zsh .fish .ps1 .bat .cmd"},
			Interpreters: "sh bash zsh dash pwsh",
		},
		{
			Files: judge.Language{
				Name:    "other",
				Sources: ".swift .erl .lua .r .clj .cljs .zig .nim .hs .ml .pl .pm .jl .sol .tcl .vim .el .ipynb",
				Data:    ".sql .proto",
			},
			Syntax: []Syntax{
				{Endings: ".zig .swift .sol", Literals: usualLiterals(), Functions: Keyworded},
				{
					Endings: ".lua", Literals: source.Quoted(source.LineComment("--")),
					Functions: Indented, Define: []string{"function ", "local function "},
				},
				{Endings: ".r .pl .pm .jl .nim", Literals: source.Quoted(source.LineComment("#")), Functions: Opaque},
				{Endings: ".erl .hs .ml .clj", Literals: source.Only(source.ShortString(`"`)), Functions: Opaque},
			},
			Interpreters: "perl lua",
		},
	}
}

func usualLiterals() source.Syntax { return source.Slashed(source.LongString(`"""`)) }
