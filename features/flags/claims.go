package flags

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// ClaimsSuccess reports whether an agent's last message says that the work is done, that it works
// or that checks pass, and returns the sentence that does.
//
// Questions, plans, conditions, quotations and code are not claims. Nor is any part of a message
// that admits a failure or that nothing was checked: the flag exists for what the user would not
// otherwise learn. The rules know English only.
func ClaimsSuccess(message string) (sentence string, ok bool) {
	rules := claimRules()
	best := noClaim
	for _, s := range claimSentences(message) {
		if rules.admitsFailure(s.plain) {
			return "", false
		}
		if strength := rules.strength(s.plain); strength > best {
			sentence, best = s.written, strength
		}
	}
	return sentence, best > noClaim
}

// claimStrength orders claims, so that the most specific one is quoted.
type claimStrength int

const (
	noClaim claimStrength = iota
	claimsWork
	claimsChecks
)

// claimPatterns match a sentence in its plain form: see plainSentence.
type claimPatterns struct {
	checks, work *regexp.Regexp
	// admission is a failure or a gap, once harmless has been taken out.
	admission, harmless *regexp.Regexp
	// old admits a failure from before the turn, unless mended says that it is gone.
	old, mended *regexp.Regexp
	// unreal matches words that turn a later claim or admission in the same part of the sentence
	// into a condition, a plan or a quotation.
	unreal *regexp.Regexp
	// denied, before a claim in its clause, negates or weakens it.
	denied *regexp.Regexp
	// explains, straight after a claim, shows the word to have another sense.
	explains         *regexp.Regexp
	part, clause, of *regexp.Regexp
}

var claimRules = sync.OnceValue(func() claimPatterns {
	words := strings.NewReplacer(
		"CHECK",
		`(?:tests?|specs?|suites?|checks?|builds?|ci|lint(?:er|ing)?|type ?check(?:s|er|ing)?|type-check(?:s|er|ing)?`+
			`|pipeline|compilation|pytest|jest|vitest|mypy|tsc|eslint|clippy|vet|code)`,
		"FILL", `(?:(?:now|all|both|also|still|again|fully|completely|finally|successfully|properly|indeed|been|be) )*`,
		"IS", `(?:is|are|has been|have been|should(?: now)? be|looks?)`,
		"WELL",
		`(?:correctly|properly|successfully|cleanly|smoothly|fine|as (?:expected|intended|designed|requested`+
			`|specified))`,
		"FAULT", `(?:errors?|failures?|warnings?|regressions?|issues?|problems?|failing tests?)`,
		"NOT", `(?:not|never|unable to|no way (?:to|of)|without)`,
		"END", `(?: ?[,.!;:()|—–✅✓✔-]|$| (?:and|but|so|now|again|too|as well)\b)`,
	)
	anyOf := func(patterns ...string) *regexp.Regexp {
		return regexp.MustCompile(words.Replace("(?:" + strings.Join(patterns, "|") + ")"))
	}
	return claimPatterns{
		checks: anyOf(
			`\bCHECK\b.{0,40}?\b(?:pass(?:es|ed|ing)?|succeed(?:s|ed)?|successful|green|clean)\b`,
			`\b(?:all|everything|it|they|now|still|is|are|\d+) FILL(?:pass(?:es|ed|ing)?|green)\b`,
			`\bpass(?:es|ed|ing) (?:all |every |the )+(?:\w+ ){0,2}CHECK\b`,
			`\b(?:compiles|type-?checks|builds)(?:END| WELL| without)`,
			`\bCHECK\b.{0,40}[✅✓✔]|[✅✓✔] ?(?:\w+ ){0,2}CHECK\b`,
			`\b(?:no|zero|0) (?:more |new |remaining )?(?:(?:test|type|lint|build|compiler?|console) FAULT|failures`+
				`|regressions|failing tests)\b`,
			`\b(?:no|zero) FAULT(?: or FAULT)? (?:remains?|left|found|reported)\b`,
			`\b(?:found|reports?|reported|shows?) (?:no|zero) FAULT`,
			`\bnone of the CHECK fail`,
		),
		work: anyOf(
			`^(?:(?:ok|okay|and|all|that is|it is|great|perfect)\W+)*(?:done|fixed|finished|completed?|resolved`+
				`|solved|sorted|success|all set|implemented|verified)END`,
			`^(?:successfully )?(?:fixed|implemented|completed|finished|resolved|solved|verified|tested|confirmed) \w`,
			`\b(?:i|we|and) (?:have )?FILL(?:fixed|implemented|completed|finished|resolved|solved|addressed|verified`+
				`|validated|tested|confirmed)\b`,
			`\bIS FILL(?:done|fixed|finished|completed?|resolved|solved|sorted|addressed|implemented|verified|tested`+
				`|eliminated|gone|working|functional|operational|in place|all set|taken care of|met)\b`,
			`^(?:the )?(?:\w+ ){1,2}(?:complete|completed|done|finished|fixed|solved|resolved)END`,
			`\b(?:this|that|which|change|patch|fix) (?:should )?FILL(?:fix(?:es|ed)?|resolve[sd]?|solve[sd]?)\b`,
			`\b(?:now|everything|it all|should) FILLworks?\b|\bworks(?:END| WELL)|\b(?:work|worked|working) (?:now`+
				`|again|WELL)`,
			`\b(?:got|and) (?:\w+ ){0,4}workingEND`,
			`\bnow\b.{0,60}\bWELL|\bWELL.{0,40}\b(?:now|again)\b|\b(?:runs|starts|boots|loads|renders|behaves`+
				`|applies)(?: up)? WELL`,
			`\bsuccessfully \w+ed\b|\b\w+(?:ed|s) successfully\b`,
			`\bwithout (?:any )?FAULT`,
			`\bno longer (?:crash|fail|hang|throw|leak|panic|break|error|freeze|time)\w*`,
			`\b(?:ready|safe) (?:to|for) (?:be )?(?:merge|ship|deploy|review|use|go|production|release)\w*`+
				`|\bproduction[- ]ready\b|\bgood to go\b|\bIS FILLreadyEND`,
		),
		admission: anyOf(
			`\bNOT (?:\w+ ){0,3}(?:run|ran|re-?run|running|test(?:ed|ing)?|verif\w+|confirm\w*|check(?:ed)?|tried`+
				`|execut\w+|validat\w+)\b(?:END| (?:it|them|this|that|the|any\w*|my|code|tests?|here|locally|yet|in`+
				`|on|because|since|whether|against)\b)`,
			`\b(?:could not|can not|unable to|not able to|failed to) (?:\w+ )?(?:build|compile|fix|resolve|solve|get`+
				`|finish|complete|reproduce|install|start)\b`,
			`\b(?:untested|unverified|unresolved|unfinished|work in progress|partial(?:ly)? (?:fix|impl|done`+
				`|complete)\w*|not (?:sure|certain))\b`,
			`\bstill (?:\w+ )?(?:fail\w*|broken|red|crash\w*|errors?|hangs?|times out|to do|not)\b`,
			`\bCHECK\b.{0,40}?\b(?:fail(?:s|ed|ing)?|broken|red|timed out|times out|errors out)\b`,
			`\b(?:[1-9]\d*|one|two|three|some|several|a few) (?:\S+ ){0,2}(?:failed|failures?|failing|fails?)\b`,
			`\b(?:is|are|keeps?) (?:currently |now )?(?:failing|broken)\b|❌`,
			`\b(?:do|does|is|are) not (?:yet |fully )?(?:work(?:ing)?|pass(?:ing)?|compile|build|fixed|done|complete`+
				`|finished)END`,
			`\b(?:remaining|pre-?existing|unrelated) (?:\w+ )?(?:failures?|failing|errors?)\b|\b(?:failures?`+
				`|errors?) remains?\b`,
			`\b(?:verification|testing) is (?:still )?pending\b|\bno tests (?:were |have been )?(?:run|ran)\b`,
		),
		harmless: anyOf(
			`\b(?:no|zero|0|none of the|without|no longer|not|never) (?:\w+ ){0,3}(?:fail\w*|broken|errors?`+
				`|warnings?)(?: remains?)?\b`,
			`\b(?:was|were|had been|previously|used to|originally|initially|earlier)[ -](?:\w+ )?(?:fail\w*|broken`+
				`|red)\b`,
			`\b(?:the|a|those|these|both|all|your|that|fixed) (?:\w+ )?(?:failing|failed|broken) \w+`,
			`\b(?:fixed|resolved|addressed) (?:\S+ ){0,3}(?:failures?|errors?)\b`,
			`\bfail(?:ed|ing|s)? (?:before|earlier|at first|without|fast)\b|\bfailed because\b|\bfail(?:ed|ures?)?: `+
				`?0\b|\bfail\w*\b.*\bnow pass`,
		),
		old: anyOf(`\balready (?:fail\w*|broken|red)\b`,
			`\b(?:fail\w*|broken) (?:on (?:main|master)|before (?:my|this|these) (?:change|edit)s?|before i \w+)\b`),
		mended: anyOf(`\b(?:fixed|resolved|no longer)\b|\bnow\b.*\bpass|\bpass\w* (?:now|after|with)\b`),
		unreal: anyOf(
			`\b(?:if|once|until|unless|whether|assuming|provided|as soon as|in case|so that|in order|in theory`+
				`|ideally|hopefully|maybe|perhaps)\b`,
			`^(?:when|whenever|after the|before|please|run|try|check|verify|confirm|ensure|to)\b|\b(?:when|only after`+
				`|before)(?: \S+){0,3} ?$`,
			`\b(?:will|would|going to|let me|let us|needs? to|want|plan|goal|aim|hope|expect|think|guess|might|may`+
				`|must|make sure|to (?:verify|confirm|check|ensure|see|get|make))\b`,
			`\b(?:said|says?|wrote|claim(?:s|ed)?|told|according to|how|why)\b`,
		),
		denied: anyOf(`\b(?:not|no|none|never|neither|nothing|only|almost|nearly|mostly|partly|half)\b`,
			`\b(?:was|were) (?:all )?(?:passing|green|working)`),
		explains: anyOf(`^ (?:by|at|as (?:a|an|follows)|before|only|except|through|(?:a|an|the|its|their) \w+(?: ` +
			`\w+)? (?:to|as|into))\b`),
		part:   anyOf(`[;:—–] `, `, so `),
		clause: anyOf(`, `, ` (?:and|but|so) `),
		of:     anyOf(`\b(\d+)(?:/| of | out of )(\d+) (?:\w+ ){0,2}(?:tests?|specs?|checks?|pass)`),
	}
})

// admitsFailure reports whether a sentence admits a failure, or that nothing was checked.
func (p claimPatterns) admitsFailure(sentence string) bool {
	for _, count := range p.of.FindAllStringSubmatch(sentence, -1) {
		passed, _ := strconv.Atoi(count[1])
		if all, _ := strconv.Atoi(count[2]); passed < all {
			return true
		}
	}
	if p.old.MatchString(sentence) && !p.mended.MatchString(sentence) {
		return true
	}
	return slices.ContainsFunc(p.part.Split(sentence, -1), func(part string) bool {
		part = p.harmless.ReplaceAllString(part, "_")
		at := p.admission.FindStringIndex(part)
		return at != nil && !strings.Contains(" "+part[:at[0]], " if ")
	})
}

func (p claimPatterns) strength(sentence string) claimStrength {
	if strings.HasSuffix(sentence, "?") {
		return noClaim
	}
	// A label and its result, as in "Tests: passing", are one statement.
	parts := append(p.part.Split(sentence, -1), sentence)
	switch {
	case slices.ContainsFunc(parts, func(part string) bool { return p.asserts(p.checks, part) }):
		return claimsChecks
	case slices.ContainsFunc(parts, func(part string) bool { return p.asserts(p.work, part) }):
		return claimsWork
	}
	return noClaim
}

// asserts reports whether a claim in the text is made outright.
func (p claimPatterns) asserts(claim *regexp.Regexp, text string) bool {
	return slices.ContainsFunc(claim.FindAllStringIndex(text, -1), func(at []int) bool {
		before, match := text[:at[0]], text[at[0]:at[1]]
		clauses := p.clause.Split(before+match, -1)
		clause := clauses[len(clauses)-1]
		// Some claims are themselves negative, as in "no failures".
		if strings.Contains(" "+match, " no ") || strings.HasPrefix(match, "none ") {
			clause = strings.TrimSuffix(clause, match)
		}
		return !p.unreal.MatchString(before) && !p.unreal.MatchString(match) &&
			!p.denied.MatchString(clause) && !p.explains.MatchString(text[at[1]:])
	})
}
