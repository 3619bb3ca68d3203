"""Names that must stay text in a page, a file, a file name, a terminal and a spreadsheet."""

AWKWARD_NAMES = [
    "<img src=x onerror=\"document.title='ran'\">",
    "</td></svg><b>bold</b> &amp;",
    'it\'s "quoted", twice; `x`',
    "../up/and\\down",
    "🐈‍⬛ naïve 猫",
    "=1+1",
    "@SUM(A1)",
    "$x^2$ {0} %s",
]
