"""A document's text is what a person sees in a browser, Word, a PDF viewer or a mail program."""

from email.message import EmailMessage

from support import FolderTest, needs_module

from extraction_bench.tasks.contents import file_document, text_version
from extraction_bench.tasks.document import text_gaps
from formats.test_documents import docx, paragraph, pdf, run


def form(content, *annotations):
    """A PDF page with this content and these annotations, each an area and its other keys."""
    notes = " ".join(f"{6 + n} 0 R" for n in range(len(annotations)))
    fonts = "<</Font<</F 3 0 R>>>>"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{notes}]/DR{fonts}>>>>",
        "<</Type/Pages/Kids[4 0 R]/Count 1>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Resources{fonts}/Contents 5 0 R"
        f"/Annots[{notes}]>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        *(f"<</Type/Annot/DA(/F 10 Tf 0 g)/Rect[{area}]{keys}>>" for area, keys in annotations),
    ]
    body = "".join(f"{n} 0 obj\n{one}\nendobj\n" for n, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()


class ShownTextTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.use_env()

    def check(self, name, content, text, changed=True):
        with self.subTest(text):
            document = file_document("a", self.write(name, content))
            self.assertEqual((document.text, bool(text_version(document))), (text, changed))
        return document

    def test_html_forms(self):
        for source, text in [
            ("No:<input value='A &amp; <b>'><input type=hidden value=7>.", "No: A & <b> ."),
            ("<input type=radio>Yes<INPUT TYPE=RADIO CHECKED>No", "[ ] Yes [x] No"),
            ("Plan<select><option>A<option selected>B</option></select>!", "Plan B !"),
            ("<select><optgroup><option>A<option>B</select>", "A"),
            ("<select multiple><option selected>A<option>B<option selected>C", "A, C"),
            ("1<textarea>2</textarea>3<input type=password value=x>", "1 2 3"),
        ]:
            self.check("a.html", source, text)

    def test_hidden_html(self):
        for source, text in [
            ("<div hidden><div>1</div>2</div>3", "3"),
            ("<p style='DISPLAY : None !important'>1<p>2", "2"),
            ("<ul><li hidden>1<ul><li>2</ul><li>3</ul>", "3"),
            ("<table><tr hidden><td>1<tr><td hidden>2<td>3<td>4</table>", "3 | 4"),
            ("<b><span hidden>1</b>2<img hidden>3", "23"),
            ("<i style=visibility:hidden>1<b style=visibility:visible>2</b></i>", "2"),
            ("<div style=font-size:0>1<b style=font-size:9px>2</b></div>", "2"),
            ("<b class='a key'>0</b>4<style>/* x */ #n,b.key{display:none}</style>", "4"),
        ]:
            self.check("a.html", source, text)

    def test_footnote_marks(self):
        for source, text in [
            ("$1,250<sup>1</sup>, 5.<sup><a>1</a>2</sup>", "$1,250^1, 5.^12"),
            ("<s>7</s><sup>1,2</sup>", "7^1,^2"),
            ("4<sup>b</sup> Acme<span style=vertical-align:super>2</span>", "4^b Acme^2"),
            ("<sup>1</sup>250 units, <s>100</s>90", "1 250 units, 100 90"),
        ]:
            self.check("a.html", source, text)

    def test_html_that_was_read_rightly_is_unchanged(self):
        for source, text in [
            ("1<sup>st</sup> 4 m<sup>2</sup> CO<sub>2</sub>", "1st 4 m2 CO2"),
            ("$9.<sup>99</sup> A<sup>®</sup> 5<sup>[1]</sup>", "$9.99 A® 5[1]"),
            ("<body hidden><p aria-hidden=true title=hidden>1<input type=submit value=Go>", "1"),
            ("<style>.t{display:none}.t.on{display:block}</style><p class='t on'>1", "1"),
            ("<style>.t{display:none}.on .t{display:block}</style><p class=t>1", "1"),
            ("<style>@media print{p{display:none}}</style><p style=font-size:0.9em>1", "1"),
        ]:
            self.check("a.html", source, text, changed=False)

    def test_word(self):
        def styled(properties, text):
            return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"

        def field(data):
            return f"<w:r><w:fldChar><w:ffData>{data}</w:ffData></w:fldChar></w:r>"

        styles = '<w:style w:styleId="Note"><w:vertAlign w:val="superscript"/></w:style>'
        note = '<w:rStyle w:val="Note"/>'
        entries = '<w:listEntry w:val="A"/><w:listEntry w:val="B"/>'
        for body, text in [
            (run("$900") + styled(note, 1) + styled(note, 2), "$900^12"),
            (styled("<w:vanish/>", 7) + styled('<w:vanish w:val="0"/>', 5), "5"),
            (field(f'<w:ddList><w:result w:val="1"/>{entries}</w:ddList>'), "B"),
            (field(f"<w:ddList>{entries}</w:ddList>"), "A"),
            (field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'), "[x]"),
            (field('<w:checkBox><w:default w:val="0"/></w:checkBox>') + run(" No"), "[ ] No"),
        ]:
            self.check("a.docx", docx(document=f"<w:p>{body}</w:p>", styles=styles), text)
        hidden_end = f"<w:p><w:pPr><w:rPr><w:vanish/></w:rPr></w:pPr>{run(1)}</w:p>"
        self.check("a.docx", docx(document=hidden_end, styles=styles), "1", changed=False)

    @needs_module("pypdfium2")
    def test_pdf_entries_stand_beside_their_captions(self):
        content = "BT /F 10 Tf 20 170 Td (Name:) Tj 150 0 Td (City:) Tj -135 -30 Td (Insured) Tj "
        content += "-15 -30 Td (Notes) Tj 0 -80 Td (End) Tj ET"
        text, tick = "/Subtype/Widget/FT/Tx", "/Subtype/Widget/FT/Btn/T(c)/V/Yes/AS/Yes"
        data = form(
            content,
            ("200 165 290 182", "/Subtype/Widget/FT/Ch/Ff 131072/T(b)/Opt[[(U)(Ulm)]]/V(U)"),
            ("60 165 160 182", f"{text}/T(a)/V(Ana Reyes)"),
            ("20 138 30 148", tick + "/AP<</N<</Yes 5 0 R>>>>"),
            ("20 80 200 100", "/Subtype/FreeText/Contents(Paid 640.00)"),
            ("20 50 200 70", f"{text}/F 2/T(d)/V(unseen)"),
        )
        shown = "Name: Ana Reyes City: Ulm\n[x] Insured\nNotes\nPaid 640.00\nEnd"
        self.check("a.pdf", data, shown)

    @needs_module("pypdfium2")
    def test_pdf_footnote_marks_and_pages_without_text(self):
        self.check("a.pdf", form("BT /F 12 Tf 9 99 Td ($900) Tj /F 7 Tf 4 Ts (2) Tj ET"), "$900^2")
        document = self.check("a.pdf", pdf("One 11", "", "3"), "One 11\f\f3", changed=False)
        self.assertEqual(text_gaps(document), ["no text on page 2"])

    @needs_module("pypdfium2")
    def test_unseen_pdf_text_is_left_out_unless_something_lies_under_it(self):
        seen = "BT /F 12 Tf 9 99 Td (42) Tj {} (00) Tj ET"
        for ink in ("3 Tr", "1 g"):
            self.check("a.pdf", form(seen.format(ink)), "42")
            self.check("a.pdf", form("0 90 99 30 re f " + seen.format(ink)), "4200", changed=False)

    def test_mail(self):
        inner = EmailMessage()
        inner["Subject"] = "Łódź"
        inner.set_content("Złoty", charset="iso-8859-2", cte="quoted-printable")
        mail = EmailMessage()
        mail["From"], mail["Received"] = "Jörg <j@example.com>", "by mx"
        mail.set_content("See this in a browser")
        mail.add_alternative("<p>Due<i hidden>!</i> 5 €", subtype="html", cte="base64")
        word = docx(document=paragraph("Total 7"))
        mail.add_attachment(word, "application", "octet-stream", filename="ü.DOCX")
        mail.add_attachment(b"\x89PNG", "image", "png", filename="scan.png")
        mail.add_attachment(inner)
        document = self.check(
            "a.eml",
            mail.as_bytes(),
            "From: Jörg <j@example.com>\n\nDue 5 €\n\n=== Attachment: ü.DOCX ===\nTotal 7\n\n"
            "=== Attachment: scan.png ===\n(not read)\n\nSubject: Łódź\n\nZłoty",
        )
        self.assertEqual(text_gaps(document), ["attachment scan.png: it is an image"])
        older = b"Subject: K\xf6ln\nContent-Type: text/html; charset=gb2312\n\n" + "朱镕基".encode(
            "gbk"
        )
        self.check("a.eml", older, "Subject: Köln\n\n朱镕基")
        plain = "Received: by mx\nSubject: Hello\n\nx=3D1"
        self.check("a.eml", plain, plain, changed=False)
