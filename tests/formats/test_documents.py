import hashlib
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from support import FolderTest, needs_module

from extraction_bench.errors import InputError, NoTextError, SetupError
from extraction_bench.formats import limits
from extraction_bench.tasks.contents import file_document


def pdf(*pages, encrypted=False):
    """A PDF with a line of text on each page."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for text in pages:
        stream = f"BT /F 12 Tf 20 100 Td ({text}) Tj ET" if text else ""
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    key = "<" + "ab" * 32 + ">"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O{key}/U{key}>>" if encrypted else ""
    body = "".join(f"{n} 0 obj\n{content}\nendobj\n" for n, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{lock}>>\n%%EOF\n".encode()


def docx(prolog="", **parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, body in parts.items():
            archive.writestr(f"word/{name}.xml", f'{prolog}<w:x xmlns:w="urn:w">{body}</w:x>')
    return data.getvalue()


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def paragraph(text):
    return f"<w:p>{run(text)}</w:p>"


class DocumentTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.use_env()

    def document(self, name, content):
        return file_document("a", self.write(name, content))

    def test_nothing_is_read_until_it_is_asked_for(self):
        document = file_document("a", self.folder / "a.TXT")
        with self.assertRaisesRegex(InputError, "cannot read"):
            document.content.text()
        self.write("a.TXT", "héllo")
        self.assertEqual(document.content.digest, hashlib.sha256("héllo".encode()).hexdigest())
        self.assertEqual((document.content.characters(), document.suffix), (5, ".txt"))

    def test_text_in_the_usual_encodings(self):
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
            with self.subTest(encoding):
                document = self.document("a.md", "“Total”\r\n€ 5".encode(encoding))
                self.assertEqual(document.text, "“Total”\n€ 5")

    def test_html_is_laid_out_in_lines(self):
        cases = [
            ("<h1>A &amp; B</h1><p>one\n <b>tw</b>o<br>three", "A & B\none two\nthree"),
            ("<style>p{}</style><script>if(a<b)x='</p>'</script><!-- <p>no -->yes", "yes"),
            ("<table><tr><td><p>a</p><td>1<tr><td>b<td><td>2</table>", "a | 1\nb | | 2"),
            ("<a title='a > b' href=x>link</a> 1 < 2", "link 1 < 2"),
            ("x<pre>a  b\n  c</pre>d", "x\na  b\n  c\nd"),
            ("<meta charset=koi8-r>Счёт".encode("koi8-r"), "Счёт"),
            ("<meta charset=iso-8859-1>é €", "é €"),
            ("<p>é €".encode("cp1252"), "é €"),
            ("kept" + "<a b='" * 50_000, "kept"),
        ]
        for source, text in cases:
            with self.subTest(text):
                self.assertEqual(self.document("a.html", source).text, text)

    def test_docx_has_headers_tables_and_footers_but_no_deleted_text(self):
        changed = (
            '<w:p><w:pPr><w:tabs><w:tab w:pos="1"/></w:tabs></w:pPr>'
            f"{run('Due')}<w:r><w:tab/></w:r><w:del><w:r><w:delText>5</w:delText></w:r></w:del>"
            f"<w:moveFrom>{run('6')}</w:moveFrom><w:ins>{run('7')}</w:ins></w:p>"
        )
        row = (
            f"<w:tr><w:tc>{paragraph('a')}{paragraph('b')}</w:tc><w:tc>{paragraph(1)}</w:tc></w:tr>"
        )
        data = docx(
            footer1=paragraph("Foot"),
            document=f"{changed}<w:tbl>{row}{row}</w:tbl>",
            header1=paragraph("Head"),
            header2=paragraph("Head"),
            comments=paragraph("Aside"),
        )
        self.assertEqual(
            self.document("a.docx", data).text, "Head\n\nDue\t7\na b | 1\na b | 1\n\nFoot"
        )

    def test_what_has_no_text_says_why(self):
        entities = docx('<!DOCTYPE x [<!ENTITY a "aa">]>', document=paragraph("&a;"))
        cases = [
            ("a.txt", " \n", "empty"),
            ("a.html", "<img src=scan.png>", "empty"),
            ("a.txt", b"\x89PNG\r\n", "binary"),
            ("a.pptx", docx(document=""), "binary"),
            ("a.docx", b"\xd0\xcf\x11\xe0", "encrypted"),
            ("a.docx", docx(document="<w:p>"), "broken"),
            ("a.docx", entities, "document type"),
            ("a.JPG", b"\xff\xd8", "image"),
        ]
        for name, content, why in cases:
            with self.subTest(why), self.assertRaisesRegex(NoTextError, why):
                self.document(name, content).content.characters()
        image = self.document("a.JPG", b"\xff\xd8").content
        self.assertEqual((image.media_type, image.data()), ("image/jpeg", b"\xff\xd8"))

    def test_limits_on_size(self):
        content = self.document("a.docx", docx(document=paragraph("a" * 5000))).content
        for limit in ("UNPACKED_BYTES", "DOCUMENT_BYTES"):
            with self.subTest(limit), mock.patch.object(limits, limit, 100):
                self.assertRaisesRegex(NoTextError, "over the limit", content.text)

    def test_a_missing_extra_names_the_install_command(self):
        with mock.patch.dict("sys.modules", pypdfium2=None):
            content = self.document("a.pdf", pdf("One")).content
            self.assertRaisesRegex(SetupError, "pip install pypdfium2", content.text)

    @needs_module("pypdfium2")
    def test_pdf_pages_are_kept_and_cached_by_content(self):
        data = pdf("One", "", "Three")
        self.assertEqual(self.document("a.pdf", data).text, "One\f\fThree")
        with mock.patch.dict("sys.modules", pypdfium2=None):
            self.assertEqual(self.document("renamed.pdf", data).text, "One\f\fThree")
        self.assertEqual(self.document("a.pdf", pdf("Changed")).text, "Changed")

    @needs_module("pypdfium2")
    def test_pdfs_are_read_from_many_threads_without_a_cache(self):
        self.write(".home", "a file where the cache folder would be")
        documents = [self.document(f"{n}.pdf", pdf(f"Text {n}")) for n in range(40)]
        with ThreadPoolExecutor(8) as pool:
            texts = list(pool.map(lambda document: document.text, documents))
        self.assertEqual(texts, [f"Text {n}" for n in range(40)])

    @needs_module("pypdfium2")
    def test_scanned_encrypted_and_broken_pdfs_are_named(self):
        cases = {"no text layer": pdf(""), "encrypted": pdf("a", encrypted=True), "broken": b""}
        for why, data in cases.items():
            with self.subTest(why), self.assertRaisesRegex(NoTextError, why):
                self.document("a.pdf", data).content.text()
