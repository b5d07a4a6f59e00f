// The kinds of study. NAME.cpp defines NAME_study_kind(). A study in a file is of the first kind
// whose key it has, or else of the last.
TUTTI_STUDY_KIND(workload)
TUTTI_STUDY_KIND(replay)
TUTTI_STUDY_KIND(bisection)
TUTTI_STUDY_KIND(collective)
