// The regular part of the lexer. Indentation, brackets and the insides of strings are in lexer.cpp.
#include "lang/syntax/token.h"

namespace weft::lang {

TokenKind scan(const char*& cursor) {
  using enum TokenKind;
  const char* marker = cursor;
  /*!re2c
    re2c:api:style = free-form;
    re2c:flags:input = custom;
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYPEEK = "static_cast<unsigned char>(*cursor)";
    re2c:define:YYSKIP = "++cursor;";
    re2c:define:YYBACKUP = "marker = cursor;";
    re2c:define:YYRESTORE = "cursor = marker;";
    re2c:yyfill:enable = 0;

    letter = [a-zA-Z_];
    wide_letter = letter | [\x80-\xff];
    digits = [0-9] ("_"? [0-9])*;
    decimal = [1-9] ("_"? [0-9])* | "0" ("_"? "0")*;
    integer = decimal | '0x' ("_"? [0-9a-fA-F])+ | '0o' ("_"? [0-7])+ | '0b' ("_"? [01])+;
    fraction = digits? "." digits | digits ".";
    exponent = [eE] [+-]? digits;
    real = fraction exponent? | digits exponent;
    prefix = 'r' | 'u' | 'b' | 'f' | 'br' | 'rb' | 'fr' | 'rf';
    quote = ["] | ['] | ["]{3} | [']{3};

    "\x00"                              { --cursor; return End; }
    "\n"                                { return Newline; }
    [ \t\f]+ | "#" [^\n\x00]* | "\\\n"  { return Blank; }
    prefix? quote                       { return StringStart; }
    integer                             { return Integer; }
    real                                { return Float; }
    (real | digits) [jJ]                { return Imaginary; }
    digits "_"? | "0" [xXoObB] [0-9_]*  { return BadNumber; }

    "False"     { return False; }
    "None"      { return None; }
    "True"      { return True; }
    "and"       { return And; }
    "as"        { return As; }
    "assert"    { return Assert; }
    "async"     { return Async; }
    "await"     { return Await; }
    "break"     { return Break; }
    "class"     { return Class; }
    "continue"  { return Continue; }
    "def"       { return Def; }
    "del"       { return Del; }
    "elif"      { return Elif; }
    "else"      { return Else; }
    "except"    { return Except; }
    "finally"   { return Finally; }
    "for"       { return For; }
    "from"      { return From; }
    "global"    { return Global; }
    "if"        { return If; }
    "import"    { return Import; }
    "in"        { return In; }
    "is"        { return Is; }
    "lambda"    { return Lambda; }
    "nonlocal"  { return Nonlocal; }
    "not"       { return Not; }
    "or"        { return Or; }
    "pass"      { return Pass; }
    "raise"     { return Raise; }
    "return"    { return Return; }
    "try"       { return Try; }
    "while"     { return While; }
    "with"      { return With; }
    "yield"     { return Yield; }

    letter (letter | [0-9])*            { return Name; }
    wide_letter (wide_letter | [0-9])*  { return WideName; }

    "+"         { return Plus; }
    "-"         { return Minus; }
    "*"         { return Star; }
    "@"         { return At; }
    "/"         { return Slash; }
    "//"        { return DoubleSlash; }
    "%"         { return Percent; }
    "**"        { return DoubleStar; }
    "<<"        { return ShiftLeft; }
    ">>"        { return ShiftRight; }
    "&"         { return Ampersand; }
    "|"         { return Bar; }
    "^"         { return Caret; }
    "+="        { return PlusAssign; }
    "-="        { return MinusAssign; }
    "*="        { return StarAssign; }
    "@="        { return AtAssign; }
    "/="        { return SlashAssign; }
    "//="       { return DoubleSlashAssign; }
    "%="        { return PercentAssign; }
    "**="       { return DoubleStarAssign; }
    "<<="       { return ShiftLeftAssign; }
    ">>="       { return ShiftRightAssign; }
    "&="        { return AmpersandAssign; }
    "|="        { return BarAssign; }
    "^="        { return CaretAssign; }
    "=="        { return Equal; }
    "!="        { return NotEqual; }
    "<"         { return Less; }
    "<="        { return LessEqual; }
    ">"         { return Greater; }
    ">="        { return GreaterEqual; }
    "("         { return LeftParenthesis; }
    ")"         { return RightParenthesis; }
    "["         { return LeftBracket; }
    "]"         { return RightBracket; }
    "{"         { return LeftBrace; }
    "}"         { return RightBrace; }
    "~"         { return Tilde; }
    ","         { return Comma; }
    ":"         { return Colon; }
    ";"         { return Semicolon; }
    "."         { return Dot; }
    "..."       { return Ellipsis; }
    "="         { return Assign; }
    ":="        { return Walrus; }
    "->"        { return Arrow; }
    "!"         { return Exclamation; }
    *           { return Invalid; }
  */
}

}  // namespace weft::lang
