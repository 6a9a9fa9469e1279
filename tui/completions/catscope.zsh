#compdef catscope
# Completion of catscope for zsh. The program itself says what may come next.

local -a before=("${(@Q)words[2,CURRENT-1]}") choices
compset -P 1 '--*=' && before+=(${IPREFIX%=})
choices=(${(f)"$(${~${(Q)words[1]}} --complete "${before[@]}" "$PREFIX" 2>/dev/null)"})

if [[ $choices[1] == '<command> '* ]]; then
    local -i skipped=${choices[1]#* }
    shift skipped words
    ((CURRENT -= skipped))
    _normal
    return
fi

local -i none=1
compadd -- ${choices:#'<files>'} && none=0
((${choices[(Ie)<files>]})) && _files && none=0
return none
