# What `hifibench cite` gives for each built-in part: the keys of `entries` below,
# `none` where there is nothing to cite, or `yours` where only the user knows what it is.
datasets:
  celeb-df: [li2020celebdf]
  cross-dataset: none  # its sets are cited
  deepfakebench: [yan2023deepfakebench]
  dfd: [dufour2019dfd]
  dfdc: [dolhansky2020dfdc]
  dfdcp: [dolhansky2019preview]
  ffiw: [zhou2021ffiw]
  ffpp: [roessler2019faceforensicspp]
  folder: yours
  labelled: yours
  london: [debruine2017london]
  orl: [samaria1994orl]
  pairs: yours
  uadfv: [li2018ictu]
finders:
  mtcnn: [zhang2016mtcnn]
  scrfd: [guo2021scrfd]
networks:
  3ddfa: [guo2020towards, guo2018tddfa]
  arcface: [deng2019arcface]
  bisenet: [yu2018bisenet]
  buffalo: [deng2019arcface]
  cosface: [wang2018cosface]
  curricularface: [huang2020curricularface]
  deep3d: [deng2019accurate]
  dfb-xception: [yan2023deepfakebench]
  dfdc-b7: [seferbekov_dfdc]
  dinov2: [oquab2023dinov2]
  dlib: [king2009dlib]
  effort: [yan2024effort]
  facemesh: [lugaresi2019mediapipe]
  facenet: [schroff2015facenet]
  ffpp-xception: [roessler2019faceforensicspp]
  ffpp-xception-c40: [roessler2019faceforensicspp]
  flow: [kroeger2016dis]
  gend: [yermakov2025gend]
  hopenet: [ruiz2018hopenet]
  hub-detector: yours
  i3d: [carreira2017quo, unterthiner2018fvd]
  inception: [szegedy2016rethinking]
  l2cs: [abdelrahman2022l2cs]
  landmarks: none
  lpips: [zhang2018perceptual]
  onnx-detector: yours
  onnx-recogniser: yours
  ringnet: [sanyal2019ringnet]
  sbi: [shiohara2022detecting]
  scores: yours
  sface: [zhong2021sface]
  smd2: none
  squared-error: none
  ssim: [wang2004ssim]
  trained-detector: yours
metrics:
  ap: none
  auc: none
  background_lpips: [zhang2018perceptual]
  background_psnr: none
  background_ssim: [wang2004ssim]
  brier: none
  ece: none
  eer: none
  expression_error: none
  flicker: [lai2018learning]  # made from their warping residual
  flow_error: [chu2020tecogan]
  frechet: [heusel2017gans]
  gaze_error: none
  id_drift: none
  id_leakage: none
  id_retrieval: none
  id_similarity: none
  id_variance: none
  kid: [binkowski2018kid]
  lighting_error: none
  log_loss: none
  mouth_sync: none
  overall: [li2021faceinpainter]
  pose_error: none
  probe_auc: none
  shape_error: none
  smd2: [li2021faceinpainter]  # which brought it to face swapping
  # A user study rates the aspects of its Table 4.
  attribute_rating: [li2021faceinpainter]
  boundary_rating: [li2021faceinpainter]
  identity_rating: [li2021faceinpainter]
  occlusion_rating: [li2021faceinpainter]
  realism_rating: [li2021faceinpainter]
  source_leakage: none
  tg_id: [tzaban2022stitch]
  tl_id: [tzaban2022stitch]
  tpr: none
  warping_error: [lai2018learning]
  warping_ratio: [lai2018learning]
methods:
  checkpoint: yours  # unless its file is at hand and names one of the generators
  copy-source: none
  copy-target: none
  ffpp-fakes: [roessler2019faceforensicspp]
  files: yours
  onnx-swapper: yours
  warp: none
generators:
  faceinpainter: [li2021faceinpainter]
  hififace: [wang2021hififace]

entries: |
  @article{abdelrahman2022l2cs,
    author = {Ahmed A. Abdelrahman and Thorsten Hempel and Aly Khalifa and Ayoub Al-Hamadi},
    title = {{L2CS-Net}: Fine-Grained Gaze Estimation in Unconstrained Environments},
    journal = {arXiv preprint arXiv:2203.03339},
    year = {2022},
  }

  @inproceedings{binkowski2018kid,
    author = {Miko{\l}aj Bi{\'n}kowski and Danica J. Sutherland and Michael Arbel and Arthur
      Gretton},
    title = {Demystifying {MMD} {GANs}},
    booktitle = {International Conference on Learning Representations (ICLR)},
    year = {2018},
  }

  @inproceedings{carreira2017quo,
    author = {Joao Carreira and Andrew Zisserman},
    title = {Quo Vadis, Action Recognition? {A} New Model and the {Kinetics} Dataset},
    booktitle = {IEEE Conference on Computer Vision and Pattern Recognition (CVPR)},
    year = {2017},
  }

  @article{chu2020tecogan,
    author = {Mengyu Chu and You Xie and Jonas Mayer and Laura Leal-Taix{\'e} and Nils Thuerey},
    title = {Learning Temporal Coherence via Self-Supervision for {GAN}-based Video Generation},
    journal = {ACM Transactions on Graphics},
    volume = {39},
    number = {4},
    year = {2020},
  }

  @misc{debruine2017london,
    author = {L. DeBruine and B. Jones},
    title = {{Face Research Lab London Set}},
    howpublished = {figshare, doi:10.6084/m9.figshare.5047666.v5},
    doi = {10.6084/m9.figshare.5047666.v5},
    year = {2017},
  }

  @inproceedings{deng2019accurate,
    author = {Yu Deng and Jiaolong Yang and Sicheng Xu and Dong Chen and Yunde Jia and Xin Tong},
    title = {Accurate {3D} Face Reconstruction with Weakly-Supervised Learning: From Single Image
      to Image Set},
    booktitle = {IEEE Computer Vision and Pattern Recognition Workshops},
    year = {2019},
  }

  @inproceedings{deng2019arcface,
    author = {Jiankang Deng and Jia Guo and Niannan Xue and Stefanos Zafeiriou},
    title = {{ArcFace}: Additive Angular Margin Loss for Deep Face Recognition},
    booktitle = {IEEE/CVF Conference on Computer Vision and Pattern Recognition (CVPR)},
    year = {2019},
  }

  @article{dolhansky2019preview,
    author = {Brian Dolhansky and Russ Howes and Ben Pflaum and Nicole Baram and Canton Ferrer,
      Cristian},
    title = {The Deepfake Detection Challenge ({DFDC}) Preview Dataset},
    journal = {arXiv preprint arXiv:1910.08854},
    year = {2019},
  }

  @article{dolhansky2020dfdc,
    author = {Brian Dolhansky and Joanna Bitton and Ben Pflaum and Jikuo Lu and Russ Howes and
      Menglin Wang and Canton Ferrer, Cristian},
    title = {The {DeepFake} Detection Challenge ({DFDC}) Dataset},
    journal = {arXiv preprint arXiv:2006.07397},
    year = {2020},
  }

  @misc{dufour2019dfd,
    author = {Nicholas Dufour and Andrew Gully and others},
    title = {{DeepFakes} Detection Dataset by {Google} \& {JigSaw}},
    url = {https://ai.googleblog.com/2019/09/contributing-data-to-deepfake-detection.html},
    year = {2019},
  }

  @misc{guo2018tddfa,
    author = {Jianzhu Guo and Xiangyu Zhu and Zhen Lei},
    title = {{3DDFA}},
    howpublished = {https://github.com/cleardusk/3DDFA},
    year = {2018},
  }

  @inproceedings{guo2020towards,
    author = {Jianzhu Guo and Xiangyu Zhu and Yang Yang and Fan Yang and Zhen Lei and Stan Z. Li},
    title = {Towards Fast, Accurate and Stable {3D} Dense Face Alignment},
    booktitle = {European Conference on Computer Vision (ECCV)},
    year = {2020},
  }

  @article{guo2021scrfd,
    author = {Jia Guo and Jiankang Deng and Alexandros Lattas and Stefanos Zafeiriou},
    title = {Sample and Computation Redistribution for Efficient Face Detection},
    journal = {arXiv preprint arXiv:2105.04714},
    year = {2021},
  }

  @inproceedings{heusel2017gans,
    author = {Martin Heusel and Hubert Ramsauer and Thomas Unterthiner and Bernhard Nessler and
      Sepp Hochreiter},
    title = {{GANs} Trained by a Two Time-Scale Update Rule Converge to a Local {Nash}
      Equilibrium},
    booktitle = {Advances in Neural Information Processing Systems},
    volume = {30},
    year = {2017},
  }

  @inproceedings{huang2020curricularface,
    author = {Yuge Huang and Yuhan Wang and Ying Tai and Xiaoming Liu and Pengcheng Shen and
      Shaoxin Li and Jilin Li and Feiyue Huang},
    title = {{CurricularFace}: Adaptive Curriculum Learning Loss for Deep Face Recognition},
    booktitle = {IEEE/CVF Conference on Computer Vision and Pattern Recognition (CVPR)},
    year = {2020},
  }

  @article{king2009dlib,
    author = {Davis E. King},
    title = {Dlib-ml: A Machine Learning Toolkit},
    journal = {Journal of Machine Learning Research},
    volume = {10},
    pages = {1755--1758},
    year = {2009},
  }

  @inproceedings{kroeger2016dis,
    author = {Till Kroeger and Radu Timofte and Dengxin Dai and Van Gool, Luc},
    title = {Fast Optical Flow using Dense Inverse Search},
    booktitle = {European Conference on Computer Vision (ECCV)},
    year = {2016},
  }

  @inproceedings{lai2018learning,
    author = {Wei-Sheng Lai and Jia-Bin Huang and Oliver Wang and Eli Shechtman and Ersin Yumer
      and Ming-Hsuan Yang},
    title = {Learning Blind Video Temporal Consistency},
    booktitle = {European Conference on Computer Vision (ECCV)},
    year = {2018},
  }

  @inproceedings{li2018ictu,
    author = {Yuezun Li and Ming-Ching Chang and Siwei Lyu},
    title = {In {Ictu Oculi}: Exposing {AI} Created Fake Videos by Detecting Eye Blinking},
    booktitle = {IEEE International Workshop on Information Forensics and Security (WIFS)},
    year = {2018},
  }

  @inproceedings{li2020celebdf,
    author = {Yuezun Li and Xin Yang and Pu Sun and Honggang Qi and Siwei Lyu},
    title = {{Celeb-DF}: A Large-scale Challenging Dataset for {DeepFake} Forensics},
    booktitle = {IEEE/CVF Conference on Computer Vision and Pattern Recognition (CVPR)},
    year = {2020},
  }

  @inproceedings{li2021faceinpainter,
    author = {Jia Li and Zhaoyang Li and Jie Cao and Xingguang Song and Ran He},
    title = {{FaceInpainter}: High Fidelity Face Adaptation to Heterogeneous Domains},
    booktitle = {IEEE/CVF Conference on Computer Vision and Pattern Recognition (CVPR)},
    year = {2021},
  }

  @article{lugaresi2019mediapipe,
    author = {Camillo Lugaresi and Jiuqiang Tang and Hadon Nash and Chris McClanahan and Esha
      Uboweja and Michael Hays and Fan Zhang and Chuo-Ling Chang and Ming Guang Yong and Juhyun
      Lee and Wan-Teh Chang and Wei Hua and Manfred Georg and Matthias Grundmann},
    title = {{MediaPipe}: A Framework for Building Perception Pipelines},
    journal = {arXiv preprint arXiv:1906.08172},
    year = {2019},
  }

  @article{oquab2023dinov2,
    author = {Maxime Oquab and Timoth{\'e}e Darcet and Theo Moutakanni and Huy Vo and Marc
      Szafraniec and Vasil Khalidov and Pierre Fernandez and Daniel Haziza and Francisco Massa and
      Alaaeldin El-Nouby and Russell Howes and Po-Yao Huang and Hu Xu and Vasu Sharma and
      Shang-Wen Li and Wojciech Galuba and Mike Rabbat and Mido Assran and Nicolas Ballas and
      Gabriel Synnaeve and Ishan Misra and Herve Jegou and Julien Mairal and Patrick Labatut and
      Armand Joulin and Piotr Bojanowski},
    title = {{DINOv2}: Learning Robust Visual Features without Supervision},
    journal = {arXiv preprint arXiv:2304.07193},
    year = {2023},
  }

  @inproceedings{roessler2019faceforensicspp,
    author = {Andreas R{\"o}ssler and Davide Cozzolino and Luisa Verdoliva and Christian Riess and
      Justus Thies and Matthias Nie{\ss}ner},
    title = {{FaceForensics++}: Learning to Detect Manipulated Facial Images},
    booktitle = {International Conference on Computer Vision (ICCV)},
    year = {2019},
  }

  @inproceedings{ruiz2018hopenet,
    author = {Nataniel Ruiz and Eunji Chong and James M. Rehg},
    title = {Fine-Grained Head Pose Estimation Without Keypoints},
    booktitle = {IEEE Conference on Computer Vision and Pattern Recognition (CVPR) Workshops},
    year = {2018},
  }

  @inproceedings{samaria1994orl,
    author = {F. S. Samaria and A. C. Harter},
    title = {Parameterisation of a Stochastic Model for Human Face Identification},
    booktitle = {IEEE Workshop on Applications of Computer Vision},
    pages = {138--142},
    doi = {10.1109/ACV.1994.341300},
    year = {1994},
  }

  @inproceedings{sanyal2019ringnet,
    author = {Soubhik Sanyal and Timo Bolkart and Haiwen Feng and Michael Black},
    title = {Learning to Regress {3D} Face Shape and Expression from an Image without {3D}
      Supervision},
    booktitle = {IEEE/CVF Conference on Computer Vision and Pattern Recognition (CVPR)},
    year = {2019},
  }

  @inproceedings{schroff2015facenet,
    author = {Florian Schroff and Dmitry Kalenichenko and James Philbin},
    title = {{FaceNet}: A Unified Embedding for Face Recognition and Clustering},
    booktitle = {IEEE Conference on Computer Vision and Pattern Recognition (CVPR)},
    pages = {815--823},
    year = {2015},
  }

  @misc{seferbekov_dfdc,
    author = {Selim Seferbekov},
    title = {dfdc\_deepfake\_challenge},
    howpublished = {https://github.com/selimsef/dfdc\_deepfake\_challenge},
  }

  @inproceedings{shiohara2022detecting,
    author = {Kaede Shiohara and Toshihiko Yamasaki},
    title = {Detecting Deepfakes with Self-Blended Images},
    booktitle = {IEEE/CVF Conference on Computer Vision and Pattern Recognition (CVPR)},
    pages = {18720--18729},
    year = {2022},
  }

  @inproceedings{szegedy2016rethinking,
    author = {Christian Szegedy and Vincent Vanhoucke and Sergey Ioffe and Jon Shlens and Zbigniew
      Wojna},
    title = {Rethinking the {Inception} Architecture for Computer Vision},
    booktitle = {IEEE Conference on Computer Vision and Pattern Recognition (CVPR)},
    pages = {2818--2826},
    year = {2016},
  }

  @article{tzaban2022stitch,
    author = {Rotem Tzaban and Ron Mokady and Rinon Gal and Amit H. Bermano and Daniel Cohen-Or},
    title = {Stitch it in Time: {GAN}-Based Facial Editing of Real Videos},
    journal = {arXiv preprint arXiv:2201.08361},
    year = {2022},
  }

  @article{unterthiner2018fvd,
    author = {Thomas Unterthiner and Sjoerd van Steenkiste and Karol Kurach and Raphael Marinier
      and Marcin Michalski and Sylvain Gelly},
    title = {Towards Accurate Generative Models of Video: A New Metric \& Challenges},
    journal = {arXiv preprint arXiv:1812.01717},
    year = {2018},
  }

  @article{wang2004ssim,
    author = {Zhou Wang and Alan C. Bovik and Hamid R. Sheikh and Eero P. Simoncelli},
    title = {Image Quality Assessment: From Error Visibility to Structural Similarity},
    journal = {IEEE Transactions on Image Processing},
    volume = {13},
    number = {4},
    pages = {600--612},
    doi = {10.1109/TIP.2003.819861},
    year = {2004},
  }

  @inproceedings{wang2018cosface,
    author = {Hao Wang and Yitong Wang and Zheng Zhou and Xing Ji and Dihong Gong and Jingchao
      Zhou and Zhifeng Li and Wei Liu},
    title = {{CosFace}: Large Margin Cosine Loss for Deep Face Recognition},
    booktitle = {IEEE/CVF Conference on Computer Vision and Pattern Recognition (CVPR)},
    pages = {5265--5274},
    year = {2018},
  }

  @inproceedings{wang2021hififace,
    author = {Yuhan Wang and Xu Chen and Junwei Zhu and Wenqing Chu and Ying Tai and Chengjie Wang
      and Jilin Li and Yongjian Wu and Feiyue Huang and Rongrong Ji},
    title = {{HifiFace}: {3D} Shape and Semantic Prior Guided High Fidelity Face Swapping},
    booktitle = {International Joint Conference on Artificial Intelligence (IJCAI)},
    year = {2021},
  }

  @inproceedings{yan2023deepfakebench,
    author = {Zhiyuan Yan and Yong Zhang and Xinhang Yuan and Siwei Lyu and Baoyuan Wu},
    title = {{DeepfakeBench}: A Comprehensive Benchmark of Deepfake Detection},
    booktitle = {Advances in Neural Information Processing Systems},
    volume = {36},
    pages = {4534--4565},
    year = {2023},
  }

  @article{yan2024effort,
    author = {Zhiyuan Yan and Jiangming Wang and Peng Jin and Ke-Yue Zhang and Chengchun Liu and
      Shen Chen and Taiping Yao and Shouhong Ding and Baoyuan Wu and Li Yuan},
    title = {Orthogonal Subspace Decomposition for Generalizable {AI}-Generated Image Detection},
    journal = {arXiv preprint arXiv:2411.15633},
    year = {2024},
  }

  @article{yermakov2025gend,
    author = {Andrii Yermakov and Jan Cech and Jiri Matas and Mario Fritz},
    title = {Deepfake Detection that Generalizes Across Benchmarks},
    journal = {arXiv preprint arXiv:2508.06248},
    year = {2025},
  }

  @inproceedings{yu2018bisenet,
    author = {Changqian Yu and Jingbo Wang and Chao Peng and Changxin Gao and Gang Yu and Nong
      Sang},
    title = {{BiSeNet}: Bilateral Segmentation Network for Real-time Semantic Segmentation},
    booktitle = {European Conference on Computer Vision (ECCV)},
    year = {2018},
  }

  @article{zhang2016mtcnn,
    author = {Kaipeng Zhang and Zhanpeng Zhang and Zhifeng Li and Yu Qiao},
    title = {Joint Face Detection and Alignment Using Multitask Cascaded Convolutional Networks},
    journal = {IEEE Signal Processing Letters},
    volume = {23},
    number = {10},
    pages = {1499--1503},
    year = {2016},
  }

  @inproceedings{zhang2018perceptual,
    author = {Richard Zhang and Phillip Isola and Alexei A. Efros and Eli Shechtman and Oliver
      Wang},
    title = {The Unreasonable Effectiveness of Deep Features as a Perceptual Metric},
    booktitle = {IEEE/CVF Conference on Computer Vision and Pattern Recognition (CVPR)},
    year = {2018},
  }

  @article{zhong2021sface,
    author = {Y. Zhong and W. Deng and J. Hu and D. Zhao and X. Li and D. Wen},
    title = {{SFace}: Sigmoid-Constrained Hypersphere Loss for Robust Face Recognition},
    journal = {IEEE Transactions on Image Processing},
    volume = {30},
    pages = {2587--2598},
    doi = {10.1109/TIP.2020.3048632},
    year = {2021},
  }

  @inproceedings{zhou2021ffiw,
    author = {Tianfei Zhou and Wenguan Wang and Zhiyuan Liang and Jianbing Shen},
    title = {Face Forensics in the Wild},
    booktitle = {IEEE/CVF Conference on Computer Vision and Pattern Recognition (CVPR)},
    pages = {5778--5788},
    year = {2021},
  }
