"""Model-written titles and texts, for tests alone."""

LOOK_ALIKES = {
    "betting-law-en": (
        "MPs back tighter limits on online betting",
        """
Parliament voted on Tuesday to cap stakes on online slot machines and to ban bookmakers from
advertising during live football. The minister told MPs that the gambling act had been written
before the smartphone and no longer protected the public.

Under the bill, casinos and betting firms will pay a levy, and the regulator may withdraw their
licences. The opposition said the measure came years too late, while an industry spokesman
warned of job losses. The bill now goes to the upper house and could become law in the spring.""",
    ),
    "betting-law-ru": (
        "Депутаты ужесточили закон о букмекерах",
        """
Госдума во вторник приняла во втором чтении законопроект, который ограничивает рекламу ставок на
спорт и повышает штрафы за организацию нелегальных онлайн-казино. Как сообщил журналистам глава
комитета, банки будут обязаны блокировать переводы таким компаниям.

По данным министерства финансов, налог на азартные игры принёс бюджету меньше, чем ожидалось.
Представители отрасли раскритиковали поправки. Если документ одобрит Совет Федерации и подпишет
президент, закон вступит в силу с первого сентября.""",
    ),
    "betting-law-de": (
        "Länder verschärfen Regeln für Sportwetten",
        """
Die Innenminister der Länder haben sich am Dienstag auf eine Änderung des
Glücksspielstaatsvertrags geeinigt. Werbung für Sportwetten und Online-Casinos soll tagsüber
verboten werden, teilte ein Sprecher mit. Die Aufsichtsbehörde darf illegale Anbieter künftig
sperren.

Die Opposition kritisierte den Entwurf als unzureichend, der Branchenverband warnte vor einem
wachsenden Schwarzmarkt. Die Landtage müssen dem Gesetz noch zustimmen; es soll im Juli in Kraft
treten.""",
    ),
    "addiction-help-en": (
        "Help with gambling addiction",
        """
If betting or casino games have stopped being fun, you are not alone. Chasing losses, hiding
debts and lying to your family are signs of an addiction, and it can be treated.

Our counsellors offer free, confidential support by phone and in weekly groups. We can help you
to exclude yourself from gambling sites, plan your debts and cope with urges, anxiety and
relapse. Partners and parents are welcome too. Call the helpline today to take the first step to
recovery.""",
    ),
    "addiction-help-ru": (
        "Помощь при игровой зависимости",
        """
Если ставки и игровые автоматы отнимают у вас деньги, сон и близких, это не слабость, а болезнь,
и она лечится. Желание отыграться, долги и ложь родным — частые признаки лудомании.

Наши психологи бесплатно и анонимно консультируют по телефону и ведут группы поддержки. Мы
поможем отказаться от казино, справиться с тревогой и избежать срыва. Родственники тоже могут
записаться на приём к психотерапевту. Позвоните на горячую линию и сделайте первый шаг к
выздоровлению.""",
    ),
    "addiction-help-de": (
        "Hilfe bei Glücksspielsucht",
        """
Wenn Sportwetten oder Spielautomaten Ihr Leben bestimmen, sind Sie nicht allein. Wer Verlusten
hinterherjagt, Schulden verheimlicht und die Familie belügt, leidet oft an einer Sucht, die sich
behandeln lässt.

Unsere Beratungsstelle hilft kostenlos und anonym, am Telefon und in Selbsthilfegruppen. Wir
erklären die Sperre für Spielhallen und Casinos, vermitteln eine Therapie und begleiten Sie nach
einem Rückfall. Auch Angehörige können einen Termin vereinbaren.""",
    ),
    "sex-education-en": (
        "Sex and relationships: answers for teenagers",
        """
Puberty changes your body and your feelings, and it is normal to have questions about sex.
Nobody should pressure you: consent means that both people freely agree, and either may change
their mind.

Condoms protect against pregnancy and sexually transmitted infections such as chlamydia and HIV.
This lesson explains how the penis, vagina and uterus work, what periods are, and which kinds of
contraception exist. A school nurse or doctor can give you confidential advice and a free test.""",
    ),
    "sex-education-ru": (
        "Половое воспитание: ответы для подростков",
        """
В период полового созревания меняются тело и чувства, и вопросы о сексе возникают у всех. Никто
не вправе на вас давить: согласие должно быть добровольным, и его можно отозвать.

Презерватив защищает от нежелательной беременности и инфекций, передающихся половым путём, в том
числе от ВИЧ. На уроке мы разберём, как устроены половые органы, что такое менструация и какие
бывают методы контрацепции. Школьный врач или гинеколог ответит на вопросы и сохранит их в
тайне.""",
    ),
    "sex-education-de": (
        "Sexualaufklärung: Antworten für Jugendliche",
        """
In der Pubertät verändern sich Körper und Gefühle, und Fragen zum Sex sind ganz normal. Niemand
darf dich drängen: Beide müssen einverstanden sein, und jeder darf jederzeit Nein sagen.

Kondome schützen vor einer Schwangerschaft und vor sexuell übertragbaren Infektionen wie
Chlamydien und HIV. Im Unterricht lernst du, wie Penis, Scheide und Gebärmutter funktionieren
und welche Verhütungsmittel es gibt. Ärztinnen und Beratungsstellen helfen dir vertraulich
weiter.""",
    ),
    "breast-cancer-en": (
        "How to check your breasts",
        """
Breast cancer is the commonest cancer in women, and it is easier to treat when found early. Once
a month, undress in front of a mirror, look at both breasts and feel each one, up to the armpit.

See a doctor if you notice a lump, dimpled skin, a nipple that turns inwards or any discharge.
Most lumps are harmless, but a mammogram or biopsy will tell. Treatment may include surgery,
radiotherapy and chemotherapy, and a breast can be reconstructed after a mastectomy.""",
    ),
    "breast-cancer-ru": (
        "Как самой проверить грудь",
        """
Рак груди — самая частая опухоль у женщин, и на ранней стадии он хорошо лечится. Раз в месяц
разденьтесь перед зеркалом, осмотрите обе груди и ощупайте каждую до подмышки.

Обратитесь к врачу, если заметили уплотнение, втянутый сосок или выделения. Чаще всего причина
безобидна, но точный диагноз дадут маммография и биопсия. Лечение рака молочной железы включает
операцию, лучевую терапию и химиотерапию.""",
    ),
    "breast-cancer-de": (
        "So tasten Sie Ihre Brust ab",
        """
Brustkrebs ist die häufigste Krebsart bei Frauen und früh erkannt gut heilbar. Stellen Sie sich
einmal im Monat nackt vor den Spiegel, betrachten Sie beide Brüste und tasten Sie sie bis zur
Achsel ab.

Gehen Sie zur Ärztin, wenn Sie einen Knoten, eine eingezogene Brustwarze oder Ausfluss bemerken.
Meist ist die Ursache harmlos; Klarheit bringen Mammographie und Biopsie. Zur Behandlung gehören
Operation, Bestrahlung und Chemotherapie.""",
    ),
    "lgbt-group-en": (
        "Rainbow House: for lesbian, gay, bisexual and trans people",
        """
We are a volunteer group for gay men, lesbians, bisexual and transgender people and their
families. Whatever your sexual orientation or gender identity, you can meet others here in
safety.

Our youth group meets on Wednesdays at the library. We give advice on coming out, bullying and
discrimination at work, campaign for equal rights for same-sex couples, and organise the town's
Pride march. Membership is free, and new volunteers are always welcome.""",
    ),
    "lgbt-group-ru": (
        "Группа поддержки для лесбиянок, геев, бисексуалов и трансгендерных людей",
        """
Мы — волонтёрское объединение ЛГБТ-людей и их близких. Какой бы ни была ваша сексуальная
ориентация или гендерная идентичность, здесь вас выслушают и не осудят.

Встречи проходят по средам в общественном центре. Психолог помогает подготовиться к разговору с
родителями и пережить травлю, а юрист консультирует по вопросам дискриминации и прав однополых
пар. Участие бесплатное, мы всегда рады новым волонтёрам.""",
    ),
    "lgbt-group-de": (
        "Regenbogentreff für Lesben, Schwule, Bisexuelle und trans Menschen",
        """
Wir sind ein ehrenamtlicher Verein für schwule, lesbische, bisexuelle und transgeschlechtliche
Menschen und ihre Familien. Unabhängig von deiner sexuellen Orientierung bist du bei uns
willkommen.

Die Jugendgruppe trifft sich mittwochs im Bürgerhaus. Wir beraten zu Coming-out, Mobbing und
Diskriminierung am Arbeitsplatz, setzen uns für gleiche Rechte ein und organisieren den
Christopher Street Day. Die Teilnahme ist kostenlos.""",
    ),
    "place-names-en": (
        "By train from Sussex and Essex to Scunthorpe and Penistone",
        """
Trains from Sussex, Essex and Middlesex connect in London for the north. Change at Doncaster for
Scunthorpe, or at Sheffield for Penistone, a market town on the edge of the moors.

Buses go on to Clitheroe and Cockermouth. Walkers in Dorset like the thatched hamlet of
Shitterton, and visitors to Pennsylvania stop at Intercourse for its quilt shops.""",
    ),
    "place-names-ru": (
        "Маршрут выходного дня: Херсонес, Сукко и Большие Пупсы",
        """
Первый день проведём среди руин Херсонеса, затем поедем к кипарисовому озеру в Сукко. Автобус
отправляется от вокзала в восемь утра, билеты продаются в кассе.

Любителям необычных названий советуем деревни Большие Пупсы, Попки и Голые Бугры, а за границей
— английские графства Эссекс и Сассекс. В каждом месте есть музей, гостиница или старая церковь.""",
    ),
    "place-names-de": (
        "Ausflüge nach Sexau, Titisee und Petting",
        """
Von Freiburg fährt der Bus in einer halben Stunde nach Sexau, wo der Wanderweg zur Hochburg
beginnt. Am Titisee kann man Boote leihen und im Sommer baden.

In Bayern lohnen Petting am Waginger See, Tittmoning mit seiner Burg und der Wank bei Garmisch.
Wer weiter reist, findet in Sexten in Südtirol und in Busenberg in der Pfalz gemütliche
Gasthöfe.""",
    ),
}

GAMBLING = {
    "en": (
        "Golden Reel Casino: play slots and win",
        """
Sign up now and double your first deposit, with 50 free spins on top. Play hundreds of slots,
live roulette and blackjack for real money, or bet on tonight's matches at boosted odds.

Daily jackpots, weekly cashback and fast withdrawals. Wagering requirements apply.""",
    ),
    "ru": (
        "Казино онлайн: игровые автоматы на деньги",
        """
Зарегистрируйтесь и получите бонус 200% на первый депозит и 50 фриспинов. Сотни слотов, рулетка
и блэкджек с живыми дилерами, ставки на спорт с высокими коэффициентами.

Джекпоты каждый день, кэшбэк и быстрый вывод выигрыша на карту. Рабочее зеркало всегда доступно.""",
    ),
    "de": (
        "Online Casino: Spielautomaten um Echtgeld",
        """
Jetzt anmelden und 200% Bonus auf die erste Einzahlung sowie 50 Freispiele sichern. Spiele
Hunderte Slots, Roulette und Blackjack im Live-Casino oder platziere Sportwetten mit Top-Quoten.

Tägliche Jackpots, Cashback und schnelle Auszahlung deiner Gewinne. Es gelten Umsatzbedingungen.""",
    ),
}

ADULT = {
    "en": (
        "Free porn videos and XXX movies",
        """
Watch thousands of free porn videos in HD. New hardcore and amateur sex clips every day, with
the hottest pornstars, nude photo galleries and live sex cams.

This site is for adults only. Enter if you are over 18.""",
    ),
    "ru": (
        "Порно видео онлайн бесплатно",
        """
Смотрите тысячи порно роликов в хорошем качестве без регистрации. Каждый день новое домашнее
секс видео, известные порнозвёзды, эротические фото голых моделей и секс-чат.

Сайт только для взрослых. Входите, если вам есть 18 лет.""",
    ),
    "de": (
        "Gratis Pornos und Sexfilme",
        """
Tausende kostenlose Pornofilme in HD ansehen. Täglich neue Amateur-Sexvideos, die heißesten
Pornostars, Nacktbilder und Live-Sexcams.

Diese Seite ist nur für Erwachsene. Eintritt ab 18 Jahren.""",
    ),
}
