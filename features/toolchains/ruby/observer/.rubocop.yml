AllCops:
  TargetRubyVersion: 2.6
  NewCops: enable
  SuggestExtensions: false

# The readable names are in a library, and the observer requires none.
Style/SpecialGlobalVars:
  Enabled: false

Metrics/AbcSize:
  Max: 30
