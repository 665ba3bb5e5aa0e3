import sys

TEXT = (
    b"\xff\x00\x1b[2J\x1b]0;title\x07\xef\xbf\xbf [bold red]markup[/] <script>alert(1)</script>\n"
    b"::error::forged\n ##[error]forged ``` ]]> [[ATTACHMENT|secret]]\r::warning::forged\n"
)
sys.stdout.buffer.write(TEXT)
sys.stderr.buffer.write(TEXT)
